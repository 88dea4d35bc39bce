#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "encode/losses.h"
#include "encode/output_file.h"

namespace framepipe::encode {

/// In seconds since the input's first shown frame.
struct TimeSpan {
  double start = 0;
  double end = 0;
};

/// Where a video output's copy of the sidecar goes. Empty if there is no sidecar, the output is a
/// stream, or the original already has that name.
std::optional<std::filesystem::path> sidecar_copy_path(const std::filesystem::path& output,
                                                       const media::Recording& recording);

/// Where that copy waits to be committed: `NAME.mp4.partial.SRT`. The name has the video's
/// extension because `NAME.mp4` and `NAME.mov` of one run each write a copy called `NAME.SRT`.
std::filesystem::path sidecar_work_path(const std::filesystem::path& output,
                                        const std::filesystem::path& copy);

/// The cues of a SubRip file that overlap `span`, moved to start with it and numbered afresh. Empty
/// if the file has no timing lines.
std::optional<std::string> cut_subrip(std::string_view content, TimeSpan span);

/// Puts the input's `.SRT` beside a video output.
class SidecarCopy {
 public:
  SidecarCopy(const std::filesystem::path& output, const media::Recording& recording,
              Losses& losses);

  /// Writes the copy, cut to `written`: the part of the input that the output holds.
  void drain(TimeSpan written, Ending ending);

  /// After `drain`, the file to commit; null if there is no copy.
  OutputFile* file() { return file_ ? &*file_ : nullptr; }

 private:
  const media::Recording& recording_;
  std::filesystem::path output_;
  std::optional<std::filesystem::path> path_;
  std::string text_;
  std::optional<OutputFile> file_;
};

}  // namespace framepipe::encode
