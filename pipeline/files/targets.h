#pragma once

#include <sys/types.h>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>
#include "framepipe/options.h"
#include "pipeline/config/config.h"
#include "pipeline/files/inputs.h"

/// Names the files that each input becomes, and makes sure that none replaces what it must not.
namespace framepipe::pipeline {

/// One file, or one set of images, that an input becomes.
struct Target {
  int output = 0;  ///< among the config's
  int level = 0;
  std::filesystem::path path;                                     ///< as SinkSetup's
  std::function<std::filesystem::path(std::int64_t)> image_path;  ///< as SinkSetup's
};

/// Fills in the placeholders of every output and level. Relative paths go under `folder`. Throws a
/// UsageError if an output's keys do not suit its default path.
std::vector<Target> name_targets(const Config& config, const InputName& input, bool is_photo,
                                 const std::filesystem::path& folder);

/// Knows every file that a run reads or writes, whatever name or link leads to it, so that no
/// output replaces an input or another output. Thread-safe once the inputs are added.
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
  void check_companions(const Target& target, const media::Recording& recording) const;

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

}  // namespace framepipe::pipeline
