#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <set>

#include "core/file.h"
#include "encode/files/rules.h"

namespace framepipe::encode {

using ImageNamer = std::function<std::filesystem::path(std::int64_t frame_index)>;

/// Finds what earlier runs left under the names of a set of images, and removes what is provably
/// theirs. A table is only text that anyone may have changed, so a row counts only if it names one
/// of the set's own images, in any type, and that file is framepipe's.
class EarlierImages {
 public:
  using FrameTest = std::function<bool(std::int64_t frame_index)>;

  /// `table` is the CSV's final name.
  EarlierImages(std::filesystem::path table, ImageNamer image_path, FileRules rules);

  /// Removes the images that an earlier run's partial CSV lists.
  void remove_unfinished(const std::filesystem::path& partial_table) const;

  /// Removes the finished set: its CSV first, so that what is left never passes for complete.
  void remove_finished();

  /// Goes through the files that have the set's names, but for the frames of the new set. Removes
  /// partial images and, with `overwrite`, those that are stamped as the set's. Warns of the rest.
  void sweep(const FrameTest& is_new);

 private:
  enum class Proof : std::uint8_t { kStamp, kBytes };

  Proof proof_for(const InputFile& table) const;
  void for_each_listed(const InputFile& table,
                       const std::function<void(const std::filesystem::path&)>& visit) const;
  void for_each_on_disk(const std::function<void(std::int64_t frame_index)>& visit) const;
  bool remove_image(const std::filesystem::path& file, const std::filesystem::path& image,
                    Proof proof) const;

  std::filesystem::path table_;
  ImageNamer image_path_;
  FileRules rules_;
  /// Listed images that stay, and that `sweep` would miss.
  std::set<std::filesystem::path> other_types_;
};

}  // namespace framepipe::encode
