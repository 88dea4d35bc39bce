#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/format.h"
#include "encode/image/image_type.h"
#include "encode/image/reframing.h"
#include "encode/losses.h"
#include "media/framing.h"
#include "media/photo_metadata.h"
#include "media/recording.h"

namespace framepipe::encode {

/// Makes the metadata of one output's images, and adds what they do not keep to its Losses.
class ImageTagger {
 public:
  /// `image` is the images' format, and `framing` the part of the input's picture that they show.
  /// `given` fills in what the input does not say.
  ImageTagger(const media::Recording& recording, const ImageType& type, const FrameFormat& image,
              const std::optional<media::Framing>& framing, media::GivenCamera given,
              Losses& losses);

  /// For an image that is made from a photo, which was stored as `stored`.
  media::PhotoMetadata of_photo(const media::PhotoMetadata& source, const FrameFormat& stored);

  /// For an image that is made from a video's frame.
  media::PhotoMetadata of_frame(media::Fix fix);

 private:
  bool holds_exif() const;
  bool holds_xmp() const;
  void drop(const std::vector<media::UnreadPart>& parts);
  std::vector<std::uint8_t> exif_with_given(const std::vector<std::uint8_t>& own,
                                            const FrameFormat& stored);
  void add_given(media::CameraName& name, media::CameraState& camera);
  std::optional<float> given_focal_length(const media::CameraState& camera);
  void tell_what_mappers_lack(const media::CameraName& name, const media::Fix& fix);
  void follow_focal_length(media::CameraState& camera);
  void watch_alignment(const media::ThermalData& thermal);
  void watch_centre(const Reframing& reframing);

  const media::Recording& recording_;
  const ImageType& type_;
  FrameFormat image_;
  Reframing of_video_;
  media::GivenCamera given_;
  Losses& losses_;
  std::string no_room_;
  std::optional<media::Framing> panorama_;
  bool has_met_position_ = false;
  bool has_warned_of_alignment_ = false;
};

}  // namespace framepipe::encode
