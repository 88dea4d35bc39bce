#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "encode/sinks/earlier_images.h"

namespace framepipe::encode {

/// The sets of images in one folder that live feeds left unfinished. They cannot be made again, so
/// no later run may use their names.
class UnfinishedFeeds {
 public:
  /// Looks in the folder that holds `file`. Where no attribute tells what made a set, it counts as
  /// a feed's only if `takes_no_chance`.
  explicit UnfinishedFeeds(const std::filesystem::path& file, bool takes_no_chance = false);

  /// The partial CSV of a set with an image on disk that `image_path` names too, if there is one.
  std::optional<std::filesystem::path> find(const ImageNamer& image_path) const;

  /// Throws a UsageError that says what to do if `find` finds one.
  void refuse(const ImageNamer& image_path) const;

 private:
  std::vector<std::filesystem::path> tables_;
};

}  // namespace framepipe::encode
