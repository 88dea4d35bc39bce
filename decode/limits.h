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

/// The message for a failure: `fallback`, followed by the error that FFmpeg `logged`, if any.
/// FFmpeg refuses a huge frame before `check_frame_size` can see it, so that message names our
/// limit too.
inline std::string explain_failure(const std::string& logged, const std::string& fallback) {
  if (logged.starts_with("Picture size"))
    return fmt::format("{} (the limit is {} on a side)", logged, kMaxFrameSide);
  return logged.empty() ? fallback : fmt::format("{} ({})", fallback, logged);
}

}  // namespace framepipe::decode
