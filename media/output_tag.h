#pragma once

#include <string>
#include <string_view>

namespace framepipe::media {

/// The text that marks a file as framepipe's output, so that a folder search passes over it. It is
/// followed by a space and the version. It lies within a file's first kOutputTagReach bytes, or is
/// its video track's `handler_name`.
inline constexpr std::string_view kOutputTag = "Made by framepipe";
inline constexpr int kOutputTagReach = 1 << 17;

inline std::string versioned_output_tag() {
  return std::string(kOutputTag) + " " FRAMEPIPE_VERSION;
}

}  // namespace framepipe::media
