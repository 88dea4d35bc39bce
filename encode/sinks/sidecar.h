#pragma once

#include <filesystem>
#include <optional>

#include "core/file.h"
#include "encode/losses.h"
#include "encode/output_file.h"
#include "encode/sinks/cue_cutter.h"

namespace framepipe::encode {

/// Where a video output's copy of `sidecar` goes. Empty if the output is a stream, or the original
/// already has that name.
std::optional<std::filesystem::path> sidecar_copy_path(const std::filesystem::path& output,
                                                       const std::filesystem::path& sidecar);

/// Where that copy waits to be committed: `NAME.mp4.partial.SRT`. The name has the video's
/// extension because `NAME.mp4` and `NAME.mov` of one run each write a copy called `NAME.SRT`.
std::filesystem::path sidecar_work_path(const std::filesystem::path& output,
                                        const std::filesystem::path& copy);

/// Puts one of the input's sidecars beside a video output, a block at a time.
class SidecarCopy {
 public:
  /// `losses` has the output's path.
  SidecarCopy(const std::filesystem::path& sidecar, const Trim& trim, Losses& losses);

  /// Writes the copy, cut to `written`: the part of the input that the output holds.
  void drain(TimeSpan written, Ending ending, const FileRules& rules);

  /// After `drain`, the file to commit; null if there is no copy.
  OutputFile* file() { return file_ ? &*file_ : nullptr; }

 private:
  /// False if the sidecar proves to have no times to cut by.
  bool write_cut(OutputFile& file, TimeSpan span);
  void write_whole(OutputFile& file) const;

  Losses& losses_;
  bool is_trimmed_;
  std::optional<std::filesystem::path> path_;
  std::optional<InputFile> original_;  ///< empty if there is no copy to make
  std::optional<OutputFile> file_;
};

}  // namespace framepipe::encode
