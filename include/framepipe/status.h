#pragma once

namespace framepipe {

enum class RunStatus {
  kOk,
  kDamaged,  ///< all that could be read was written
  kFailed,
  kSkipped,      ///< its outputs exist
  kInterrupted,  ///< what was written is left as NAME.partial.EXT
};

}  // namespace framepipe
