#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <vector>

#include "core/batch.h"
#include "encode/output_file.h"
#include "media/recording.h"

namespace framepipe::encode {

/// A video's images, and the rows of the CSV that lists them. The CSV names the set: the set is
/// complete once that file has its final name.
///
/// An image whose name is free takes it at once, so that a long run's images can be used as they
/// come. One that would replace a file waits under its partial name until `commit_images`.
/// Destroyed before that, the set removes both kinds, which leaves the folder's files as they were.
class ImageSet {
 public:
  using Namer = std::function<std::filesystem::path(std::int64_t frame_index)>;

  /// `table` must outlive the set, since its lock keeps other runs away from the images too.
  ImageSet(OutputFile& table, Namer image_path);
  ~ImageSet();
  ImageSet(const ImageSet&) = delete;
  ImageSet& operator=(const ImageSet&) = delete;

  /// Makes the frame's file, which `write` fills, and adds its row. Frames come in order.
  void add(const FrameInfo& frame, const std::optional<media::Position>& position,
           const std::function<void(OutputFile&)>& write);

  /// Removes an earlier set's CSV, and gives the waiting images their names. The images stay on
  /// disk from here on, even if this throws.
  void commit_images();

 private:
  void add_row(const std::filesystem::path& image, const FrameInfo& frame,
               const std::optional<media::Position>& position);
  void for_each_image(const std::vector<bool>& marks,
                      const std::function<void(const std::filesystem::path&)>& visit) const;

  OutputFile& table_;
  Namer image_path_;
  std::filesystem::path table_folder_;

  // A bit for each frame from `first_frame_` on, and no names: a day at 30 fps takes under 1 MiB.
  std::optional<std::int64_t> first_frame_;
  std::vector<bool> is_named_;
  std::vector<bool> is_waiting_;
};

}  // namespace framepipe::encode
