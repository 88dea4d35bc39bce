#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>
#include "encode/sink.h"
#include "media/recording.h"

namespace framepipe::encode {

/// The tag of the video, or else of the file or another track. `key` is in lower case, and matches
/// in any, as Matroska gives its keys in capitals.
std::optional<std::string> find_tag(const media::Recording& recording, std::string_view key);

/// `tags` without those that describe the input's own file or bitstream, or that are written apart.
media::Tags lasting_tags(const media::Tags& tags);

/// For people: `audio (aac)`, `data (gpmd)`.
std::string describe_track(const media::Track& track);

/// The four-character type of an MP4 or MOV track, such as `gpmd`; else empty.
std::string sample_entry_type(const media::Track& track);

/// Whether the sample entry of an MP4 or MOV track has that box, which such an output then keeps.
bool has_entry_extension(const media::Track& track, std::string_view type);

/// What an output of pictures accounts for by itself.
struct KeptInPictures {
  bool camera_name = false;
  bool projection = false;
};

/// What one output does not keep of its input. Each addition is also a warning, unless the user
/// would expect it.
class Losses {
 public:
  /// Starts with the parts of `recording` that are not read. `container_level` is the log's level
  /// for what its file holds beside the picture, which nobody expects in a video's images.
  Losses(std::filesystem::path output, const media::Recording& recording,
         std::shared_ptr<Notices> notices, log::Level container_level = log::Level::kWarning);

  void add(const media::Track& track, const std::string& reason,
           log::Level level = log::Level::kWarning);

  /// Adds something that is not a stream, such as chapters, unless it is already listed.
  void add_metadata(const std::string& what, const std::string& reason,
                    log::Level level = log::Level::kWarning);

  /// The same, with no warning.
  void add_expected(const std::string& what, const std::string& reason) {
    add_metadata(what, reason, log::Level::kDebug);
  }

  /// The same, at the container's level.
  void add_container_part(const std::string& what, const std::string& reason) {
    add_metadata(what, reason, container_level_);
  }

  /// Records that the output has no position, whether or not the input has one.
  void add_location(const std::string& reason) {
    dropped_.push_back({DroppedStream::kNoIndex, "location", "any position: " + reason});
  }

  /// Adds side data, by FFmpeg's name for it, which may be null.
  void add_side_data(const char* name);

  /// Adds the parts that have turned up unread since the last call.
  void add_unread();

  /// These add what only an output of the input's own family can hold.
  void add_boxes(const media::Recording& recording, const std::string& reason,
                 log::Level level = log::Level::kWarning);
  void add_descriptors(const media::Recording& recording, const std::string& reason,
                       log::Level level = log::Level::kWarning);

  /// For an output that holds only pictures: adds every track but the main video, in one message,
  /// and the tags, the boxes, the descriptors and the projection.
  void add_other_tracks(const media::Recording& recording, const std::string& reason,
                        KeptInPictures kept = {});

  /// Adds what the frames' image files hold that was not read.
  void add_unread_of_photos(const Batch& batch);

  /// Adds all that a photo holds beside its picture, for an output that is not an image.
  void add_photo(const media::PhotoMetadata& photo, const std::string& reason);

  /// Both of those, for each frame that came from an image file.
  void add_photos(const Batch& batch, const std::string& reason);

  /// Adds the photo's metadata, the sidecar, chapters and main tags, for an output that holds only
  /// samples.
  void add_description(const media::Recording& recording, const std::string& reason);

  /// Logs something about this output, unless another output of the input has.
  void say(const std::string& text, log::Level level = log::Level::kWarning) const {
    notices_->add(level, output_, text);
  }

  const std::filesystem::path& output() const { return output_; }
  const std::vector<DroppedStream>& list() const { return dropped_; }

 private:
  std::filesystem::path output_;
  std::shared_ptr<Notices> notices_;
  log::Level container_level_;
  std::function<std::vector<media::UnreadPart>()> unread_so_far_;
  std::vector<DroppedStream> dropped_;
};

}  // namespace framepipe::encode
