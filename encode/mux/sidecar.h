#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "encode/losses.h"

namespace framepipe {

/// In seconds since the input's first shown frame.
struct TimeSpan {
  double start = 0;
  double end = 0;
};

/// Where a video output's copy of the sidecar goes. Empty if there is no sidecar, the output is a
/// stream, or the original already has that name.
std::optional<std::filesystem::path> sidecar_copy_path(const std::filesystem::path& output,
                                                       const Recording& recording);

/// The cues of a SubRip file that overlap `span`, moved to start with it and numbered afresh. Empty
/// if the file has no timing lines.
std::optional<std::string> cut_subrip(std::string_view content, TimeSpan span);

/// Puts the input's `.SRT` beside a video output.
class SidecarCopy {
 public:
  SidecarCopy(const std::filesystem::path& output, const Recording& recording, Losses& losses);

  /// `written` is the part of the input that the output holds.
  void write(TimeSpan written, Ending ending) const;

 private:
  const Recording& recording_;
  std::optional<std::filesystem::path> path_;
  std::string text_;
};

}  // namespace framepipe
