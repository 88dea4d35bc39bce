#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "core/line_reader.h"
#include "media/recording.h"
#include "pipeline/files/targets.h"

namespace framepipe::pipeline {

/// Decides what becomes of the sidecars that lie where one input's video outputs go. A copy cannot
/// carry the output tag, so it is known by what it holds, or by its Stamp.
class SidecarRules {
 public:
  /// `targets` are all that are to be written for the input.
  SidecarRules(const media::Recording& recording, std::span<const Target> targets);

  /// True if nothing is lost with this file: it is a whole copy of the input's sidecar, or a cut
  /// one as framepipe wrote it, and no video that stays has it as its own.
  bool is_expendable(const std::filesystem::path& path) const;

  /// Throws a UsageError if it is already known that a copy beside `video` may not be written.
  void check_copies(const Target& video) const;

  /// For a video that was just left as `location`, finished or not: removes the earlier copies that
  /// would pass for its own, as far as its rules allow, and warns of the rest.
  void clear_beside(const Target& video, const std::filesystem::path& location) const;

  /// For a video that is gone: removes the copies that were written for it.
  void remove_orphans(const Target& video, const std::filesystem::path& location) const;

 private:
  bool is_copy(const std::filesystem::path& path) const;
  bool remove_copy(const Target& video, const std::filesystem::path& path) const;
  std::optional<std::filesystem::path> other_video_of(const std::filesystem::path& sidecar) const;

  std::vector<std::filesystem::path> originals_;
  Trim trim_;
  std::vector<std::filesystem::path> outputs_;
};

/// True if `copy` has cues, and says nothing that `original` does not, in the same order. Their
/// times and numbers may differ.
bool is_cut_from(LineReader& copy, LineReader& original);

}  // namespace framepipe::pipeline
