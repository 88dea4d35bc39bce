#pragma once

#include <fmt/core.h>

#include <string>

#include "core/format.h"
#include "framepipe/error.h"
#include "media/ffmpeg.h"

namespace framepipe::decode {

inline void check_frame_size(int width, int height) {
  if (width > kMaxFrameSide || height > kMaxFrameSide) {
    throw Error(fmt::format("its frames are {}x{}, and the limit is {} on a side", width, height,
                            kMaxFrameSide));
  }
}

/// FFmpeg's own words for a failure, or else `fallback`. It refuses the largest frames before their
/// size reaches us, so the limit is named here too.
inline std::string explain_failure(const av::LoggedError& logged, const std::string& fallback) {
  if (logged.text().starts_with("Picture size"))
    return fmt::format("{} (the limit is {} on a side)", logged.text(), kMaxFrameSide);
  return logged.text().empty() ? fallback : fmt::format("{} ({})", fallback, logged.text());
}

}  // namespace framepipe::decode
