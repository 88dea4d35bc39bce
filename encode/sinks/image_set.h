#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "core/batch.h"
#include "encode/output_file.h"
#include "encode/sinks/earlier_images.h"
#include "media/recording.h"

namespace framepipe::encode {

/// A video's images, and the rows of the CSV that lists them. The CSV names the set: the set is
/// complete once that file has its final name.
///
/// An image whose name is free takes it at once, so that a long run's images can be used as they
/// come. One that would replace a file waits under its partial name until `commit_images`, and so
/// do all of them if there is an earlier set, so that the two are never mixed. Destroyed before
/// `commit_images` or `keep_images`, the set removes what it wrote.
class ImageSet {
 public:
  /// `table` must outlive the set, since its lock keeps other runs away from the images too.
  ImageSet(OutputFile& table, ImageNamer image_path, FileRules rules);
  ~ImageSet();
  ImageSet(const ImageSet&) = delete;
  ImageSet& operator=(const ImageSet&) = delete;

  /// Makes the frame's file, which `write` fills, and adds its row. Frames come in order. Throws if
  /// a file that may not be replaced has the image's name.
  void add(const FrameInfo& frame, const std::optional<media::Position>& position,
           const std::function<void(OutputFile&)>& write);

  /// Drains the table. After an interrupt, its rows give the names that the images are left with.
  void drain(Ending ending);

  /// Removes an earlier set, and gives the waiting images their names. The images stay on disk from
  /// here on, even if this throws.
  void commit_images();

  /// True if an image's name is a pipe's, and its reader was given up.
  bool is_cut_short() const { return is_cut_short_; }

  std::int64_t image_bytes() const { return image_bytes_; }

  /// Leaves the images on disk as they are.
  void keep_images() { is_kept_ = true; }

 private:
  enum class State : std::uint8_t {
    kNone,     ///< the frame has no image
    kNamed,    ///< under its final name
    kWaiting,  ///< under a partial name
    kFound,    ///< its name is a pipe's, or that of a file with the same bytes
  };

  State place(OutputFile& image, bool needs_name, std::int64_t frame);
  State state_of(std::int64_t frame) const;
  std::filesystem::path location_of(std::int64_t frame) const;
  std::string name_in_table(const std::filesystem::path& image) const;
  void list_waiting_images();

  OutputFile& table_;
  ImageNamer image_path_;
  FileRules rules_;
  std::filesystem::path table_folder_;
  bool has_earlier_set_;
  bool is_cut_short_ = false;
  bool is_kept_ = false;
  std::int64_t image_bytes_ = 0;

  // A byte for each frame from `first_frame_` on, and no names: a day at 30 fps takes 2.5 MiB.
  std::int64_t first_frame_ = 0;
  std::vector<State> states_;
  std::map<std::int64_t, std::filesystem::path> unusual_partials_;
};

}  // namespace framepipe::encode
