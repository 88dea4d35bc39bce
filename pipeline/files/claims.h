#pragma once

#include <sys/types.h>

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "encode/sinks/unfinished_feeds.h"
#include "framepipe/options.h"
#include "media/recording.h"
#include "pipeline/files/targets.h"

namespace framepipe::pipeline {

/// One spelling for each place, whether or not a file is there yet.
std::filesystem::path resolved(const std::filesystem::path& path);

/// Knows every file that a run reads or writes, whatever name or link leads to it, so that no
/// output replaces an input or another output. It finds before the work what the FileRules that it
/// gives out would refuse at the end. Thread-safe once the inputs and the extras are added.
class PathClaims {
 public:
  explicit PathClaims(ExistingOutputs existing) : existing_(existing) {}

  /// The config's own file, and those that its stages read.
  void add_config(const Config& config);
  /// Its files and its sidecars.
  void add_input(const InputName& input);

  /// For a file that is written beside the outputs. `owner` names it in messages.
  void claim_extra(const std::filesystem::path& path, const std::string& owner);

  /// Returns the targets that are to be written, with rules that refer to this object. Throws a
  /// UsageError if one may not be. The input at `position` may claim its own again.
  std::vector<Target> claim(std::vector<Target> targets, const InputName& input, int position);

  /// Now that the input is open, claims the files that are written beside its claimed `targets`,
  /// and completes their rules. Throws a UsageError if one may not be written.
  void claim_companions(std::span<Target> targets, const media::Recording& recording, int position);

  /// True if an output of this run has that name, even one that is skipped.
  bool is_claimed(const std::filesystem::path& path) const;

 private:
  using FileId = std::pair<dev_t, ino_t>;

  struct Owner {
    std::string name;
    int position = -1;
    int output = 0;
    int level = 0;

    bool operator==(const Owner&) const = default;
  };

  struct Claim {
    std::filesystem::path path;
    Owner owner;
  };

  static std::optional<FileId> regular_file_id(const std::filesystem::path& path);
  void add_file(const std::filesystem::path& file);
  bool is_spared(const std::filesystem::path& path) const;
  const std::filesystem::path* find_input(const std::filesystem::path& path) const;
  void refuse_input(const std::filesystem::path& path) const;
  void refuse_inputs_among_images(const Target& target) const;
  void refuse_images_of_feeds(const Target& target);
  void take(const std::filesystem::path& path, const Owner& owner);
  const Owner* find_owner(const std::filesystem::path& resolved_path) const;

  ExistingOutputs existing_;
  std::map<FileId, std::filesystem::path> inputs_;
  std::set<std::string> input_names_;
  std::vector<std::filesystem::path> extras_;
  mutable std::mutex mutex_;
  std::multimap<std::string, Claim> claims_;  ///< by the path in lower case
  /// By folder, since to list one for each of a survey's photos would take longer than the work.
  std::map<std::filesystem::path, encode::UnfinishedFeeds> feeds_;
};

}  // namespace framepipe::pipeline
