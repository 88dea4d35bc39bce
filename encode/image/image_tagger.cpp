#include "encode/image/image_tagger.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>

#include "encode/image/exif.h"
#include "encode/image/focal_tags.h"
#include "encode/image/image_file.h"
#include "encode/image/panorama.h"
#include "encode/image/xmp.h"

namespace framepipe::encode {
namespace {

constexpr const char* kGivenTagsName = "the tags that the config's camera gives";

/// True if `zoomed`, in millimetres, is one of the things that a doubtful number can mean.
bool can_mean(float written, float zoom, float zoomed) {
  const std::array meanings{written, written * zoom, 10 * written, 10 * written * zoom};
  return std::any_of(meanings.begin(), meanings.end(),
                     [&](float meaning) { return std::abs(meaning / zoomed - 1) <= 0.02F; });
}

}  // namespace

ImageTagger::ImageTagger(const media::Recording& recording, const ImageType& type,
                         const FrameFormat& image, const std::optional<media::Framing>& framing,
                         media::GivenCamera given, Losses& losses)
    : recording_(recording),
      type_(type),
      image_(image),
      of_video_(recording.format, framing, image),
      given_(std::move(given)),
      losses_(losses),
      no_room_(fmt::format("it cannot be written to {}; try .png", type.extension)) {
  losses_.add_other_tracks(recording_, "an image holds only its frame",
                           {.camera_name = holds_exif(), .projection = holds_xmp()});
  if (!holds_exif() && given_ != media::GivenCamera{})
    losses_.add_metadata(kGivenTagsName, no_room_);
  if (!holds_xmp()) return;
  std::vector<media::UnreadPart> dropped;
  panorama_ = panorama_of(recording_, of_video_, dropped);
  drop(dropped);
}

bool ImageTagger::holds_exif() const {
  return metadata_capacity(type_.codec, media::kExifPreamble) > 0;
}

bool ImageTagger::holds_xmp() const {
  return metadata_capacity(type_.codec, media::kXmpPreamble) > 0;
}

void ImageTagger::drop(const std::vector<media::UnreadPart>& parts) {
  for (const media::UnreadPart& part : parts) losses_.add_metadata(part.what, part.reason);
}

media::PhotoMetadata ImageTagger::of_photo(const media::PhotoMetadata& source,
                                           const FrameFormat& stored) {
  const std::optional<XmpPacket> xmp = XmpPacket::parse(source.xmp);
  const Reframing reframing(stored, of_video_.framing(), image_, xmp && is_panorama(*xmp));
  media::PhotoMetadata kept;
  std::vector<media::UnreadPart> dropped;
  const std::vector<std::uint8_t> exif = exif_with_given(source.exif, stored);
  if (exif.size() > metadata_capacity(type_.codec, media::kExifPreamble)) {
    dropped.push_back({"the EXIF", no_room_});
  } else if (!exif.empty()) {
    kept.exif = updated_exif(exif, reframing, dropped);
    if (kept.exif.empty()) dropped.push_back({"the EXIF", "it is damaged"});
    if (has_focal_length(kept.exif)) watch_centre(reframing);
  }
  kept.xmp = updated_xmp(source.xmp, reframing, dropped);
  if (kept.xmp.size() > metadata_capacity(type_.codec, media::kXmpPreamble)) {
    dropped.push_back({"the XMP", no_room_});
    kept.xmp.clear();
  }
  drop(dropped);

  if (type_.codec == AV_CODEC_ID_MJPEG) {
    kept.jpeg_comments = source.jpeg_comments;
    kept.thermal = source.thermal;
    if (kept.thermal) watch_alignment(*kept.thermal);
  } else {
    losses_.add_photo({.jpeg_comments = source.jpeg_comments, .thermal = source.thermal},
                      "only a .jpg can hold it");
  }
  if (type_.codec == AV_CODEC_ID_PNG) {
    kept.png_texts = source.png_texts;
  } else {
    losses_.add_photo({.png_texts = source.png_texts}, "only a .png can hold it");
  }
  return kept;
}

media::PhotoMetadata ImageTagger::of_frame(media::Fix fix) {
  media::CameraState& camera = fix.camera;
  media::CameraName name = recording_.camera;
  if (name.make.empty() && camera.is_dji) name.make = "DJI";

  media::PhotoMetadata metadata;
  if (holds_exif()) {
    add_given(name, camera);
    tell_what_mappers_lack(name, fix);
    follow_focal_length(camera);
    metadata.exif = exif_of_frame(name, fix, image_);
  } else if (camera.focal_length_35mm || camera.f_number || camera.exposure_seconds || camera.iso) {
    losses_.add_metadata("the camera's settings", no_room_);
  }
  if (holds_xmp()) {
    // A reader takes the name from the EXIF, so without that the image has none.
    metadata.xmp =
        xmp_of_frame(holds_exif() ? name : media::CameraName{}, camera, panorama_, of_video_);
  } else if (camera.relative_altitude_m || camera.gimbal) {
    losses_.add_metadata("the camera's height and angles", no_room_);
  }
  return metadata;
}

std::vector<std::uint8_t> ImageTagger::exif_with_given(const std::vector<std::uint8_t>& own,
                                                       const FrameFormat& stored) {
  if (!holds_exif() || given_ == media::GivenCamera{}) return own;
  std::vector<std::uint8_t> exif = exif_with_camera(own, given_, stored);
  if (exif.size() <= metadata_capacity(type_.codec, media::kExifPreamble)) return exif;
  losses_.add_metadata(kGivenTagsName, "the photo's own EXIF leaves no room for them; try .png");
  return own;
}

std::optional<float> ImageTagger::given_focal_length(const media::CameraState& camera) {
  if (!given_.settings.focal_length_35mm) return std::nullopt;
  const float zoom = camera.digital_zoom.value_or(1);
  const float zoomed = *given_.settings.focal_length_35mm * zoom;
  if (camera.doubtful_focal_length && !can_mean(*camera.doubtful_focal_length, zoom, zoomed)) {
    losses_.say(
        "camera.focal_length_35mm is not used where the telemetry's, though in doubt, rules it "
        "out; give that of the lens in use, with no digital zoom");
    return std::nullopt;
  }
  if (camera.has_doubtful_zoom) {
    losses_.say(
        "camera.focal_length_35mm is written as it is where the telemetry's digital zoom cannot be "
        "read, so it is too short if the picture is zoomed");
  }
  return zoomed;
}

void ImageTagger::add_given(media::CameraName& name, media::CameraState& camera) {
  const auto fill = [&]<typename T>(const char* key, T& own, const T& given) {
    if (own == T{}) {
      own = given;
    } else if (given != T{} && given != own) {
      losses_.say(fmt::format("camera.{} is not used where the input gives its own", key));
    }
  };
  media::CameraState given = given_.settings;
  given.focal_length_35mm = given_focal_length(camera);
  if (given.focal_length_35mm) camera.has_doubtful_focal_length = false;
  fill("make", name.make, given_.name.make);
  fill("model", name.model, given_.name.model);
  fill("focal_length_35mm", camera.focal_length_35mm, given.focal_length_35mm);
  fill("f_number", camera.f_number, given.f_number);
  fill("exposure_time", camera.exposure_seconds, given.exposure_seconds);
  fill("iso", camera.iso, given.iso);
}

void ImageTagger::tell_what_mappers_lack(const media::CameraName& name, const media::Fix& fix) {
  if (recording_.video.side_data.contains(AV_PKT_DATA_SPHERICAL)) return;
  // Images with positions are likely to be mapped, and a guessed camera bends the model.
  has_met_position_ |= fix.position.has_value();
  const log::Level level = has_met_position_ ? log::Level::kWarning : log::Level::kInfo;
  if (!fix.camera.focal_length_35mm && !given_.settings.focal_length_35mm) {
    losses_.say(
        "no focal length is known, so a mapper has to guess it; give the lens's, as in --set "
        "camera.focal_length_35mm=24",
        level);
  }
  if (name.make.empty() || name.model.empty()) {
    losses_.say(
        "the camera's make or model is not known, so a mapper may take each image for another "
        "camera's; give camera.make and camera.model",
        level);
  }
}

void ImageTagger::follow_focal_length(media::CameraState& camera) {
  const auto drop_it = [&](const char* reason) {
    camera.focal_length_35mm.reset();
    losses_.add_metadata(kFocalLengthName, reason);
  };
  if (camera.has_doubtful_focal_length)
    return drop_it("the telemetry leaves its unit in doubt, or whether it includes the zoom");
  if (!camera.focal_length_35mm) return;
  if (recording_.video.side_data.contains(AV_PKT_DATA_SPHERICAL))
    return drop_it("it does not describe a 360 picture");
  const std::optional<double> factor = of_video_.focal_factor();
  if (!factor) return drop_it(of_video_.obstacle());
  *camera.focal_length_35mm *= *factor;
  if (*camera.focal_length_35mm > kMaxFocalLength35mm) return drop_it("it is too long for EXIF");
  watch_centre(of_video_);
}

void ImageTagger::watch_alignment(const media::ThermalData& thermal) {
  const bool is_aligned =
      thermal.is_upright && thermal.width == image_.width && thermal.height == image_.height;
  if (is_aligned || std::exchange(has_warned_of_alignment_, true)) return;
  losses_.say(
      fmt::format("the thermal data is kept as it is, and so still covers the whole {}x{} picture "
                  "as it was stored",
                  thermal.width, thermal.height));
}

void ImageTagger::watch_centre(const Reframing& reframing) {
  if (reframing.is_off_centre())
    losses_.say(
        "the crop is off centre, which EXIF cannot say; for mapping, crop about the centre");
}

}  // namespace framepipe::encode
