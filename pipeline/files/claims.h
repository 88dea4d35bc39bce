#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "framepipe/options.h"
#include "pipeline/files/targets.h"

namespace framepipe {

/// Knows every file that a run reads or writes, by what it is and not by how it is spelled, so that
/// no output replaces an input or another output. Thread-safe once the inputs are added.
class PathClaims {
 public:
  explicit PathClaims(ExistingOutputs existing) : existing_(existing) {}

  void add_input(const std::filesystem::path& file);

  /// For a file that is written beside the outputs. `owner` names it in messages.
  void claim_extra(const std::filesystem::path& path, const std::string& owner);

  /// Returns the targets that are to be written; throws a UsageError if one may not be. The input
  /// at `position` may claim its own again.
  std::vector<Target> claim(std::vector<Target> targets, const InputName& input, int position);

  /// Throws a UsageError if a file that is written beside `target` is an input, or is some other
  /// recording's sidecar and may not be replaced.
  void check_companions(const Target& target, const Recording& recording) const;

 private:
  using FileId = std::pair<dev_t, ino_t>;

  struct Owner {
    std::string name;
    int position = -1;
    int output = 0;
    int level = 0;

    bool operator==(const Owner&) const = default;
  };

  static std::optional<FileId> regular_file_id(const std::filesystem::path& path);
  void refuse_input(const std::filesystem::path& path) const;
  void take(const std::filesystem::path& path, const Owner& owner);
  void refuse_inputs_among_images(const Target& target) const;

  ExistingOutputs existing_;
  std::map<FileId, std::filesystem::path> inputs_;
  std::set<std::string> input_names_;
  std::mutex mutex_;
  std::map<std::filesystem::path, Owner> owners_;
};

}  // namespace framepipe
