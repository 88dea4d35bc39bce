#pragma once

#include <fmt/core.h>

#include <string>

#include "core/format.h"
#include "framepipe/error.h"

namespace framepipe::decode {

inline void check_frame_size(int width, int height) {
  if (width > kMaxFrameSide || height > kMaxFrameSide) {
    throw Error(fmt::format("its frames are {}x{}, and the limit is {} on a side", width, height,
                            kMaxFrameSide));
  }
}

/// `fallback`, with the error that FFmpeg `logged`, if any. It refuses the largest frames before
/// their size reaches us, so the limit is named here too.
inline std::string explain_failure(const std::string& logged, const std::string& fallback) {
  if (logged.starts_with("Picture size"))
    return fmt::format("{} (the limit is {} on a side)", logged, kMaxFrameSide);
  return logged.empty() ? fallback : fmt::format("{} ({})", fallback, logged);
}

}  // namespace framepipe::decode
