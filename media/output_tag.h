#pragma once

#include <string>
#include <string_view>

namespace framepipe::media {

/// The text that marks a file as framepipe's output, so that a folder search passes over it. It is
/// followed by a space and the version. It lies within a file's first kOutputTagReach bytes, or is
/// its video track's `handler_name`.
inline constexpr std::string_view kOutputTag = "Made by framepipe";
inline constexpr int kOutputTagReach = 1 << 17;

/// Takes its place in the recording of a live feed, which no later run may take for unfinished
/// work.
inline constexpr std::string_view kLiveOutputTag = "Made by framepipe live";
static_assert(kLiveOutputTag.starts_with(kOutputTag));

inline std::string_view output_tag(bool is_live) { return is_live ? kLiveOutputTag : kOutputTag; }

inline std::string versioned_output_tag(bool is_live = false) {
  return std::string(output_tag(is_live)) + " " FRAMEPIPE_VERSION;
}

}  // namespace framepipe::media
