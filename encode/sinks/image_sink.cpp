#include <deque>
#include <optional>
#include <utility>

#include "core/log.h"
#include "encode/codec/choice.h"
#include "encode/image/exif.h"
#include "encode/image/image_file.h"
#include "encode/image/image_type.h"
#include "encode/mux/frame_data.h"
#include "encode/negotiation.h"
#include "encode/sinks/file_sink.h"
#include "encode/sinks/image_set.h"
#include "framepipe/error.h"
#include "media/frame_photo.h"

namespace framepipe::encode {
namespace {

Obstacle reason_for_software(const SinkSetup& setup, const FrameFormat& format) {
  if (!setup.image_path) return "one photo is done before it would have started";
  if (setup.recording.holds_photos) return "it would drop the photos' ICC profiles";
  if (format.sample_aspect.value() != 1) return "it would drop the pixels' aspect";
  return std::nullopt;
}

EncoderOrder order_for_images(const SinkSetup& setup, const ImageType& type) {
  const FrameFormat picture = upright(as_picture(setup.format));
  FrameFormat wanted = picture;
  wanted.field_order = FieldOrder::kProgressive;
  if (type.codec != AV_CODEC_ID_MJPEG && picture.model == ColorModel::kYuv) {
    FrameFormat samples{
        .model = type.codec == AV_CODEC_ID_PGM ? ColorModel::kGray : ColorModel::kRgb,
        .depth = picture.depth,
        .has_alpha = picture.has_alpha};
    wanted = with_samples(wanted, samples);
  }
  const EncoderChoice choice(type.encoder);
  FrameFormat format = encodable_format(choice.backend(), wanted, false);
  format.color.full_range = true;
  // A PNG that declares video's transfer looks different from the same frame as a JPEG.
  if (!format.color.is_hdr())
    format.color.transfer = format.color.primaries = ColorTags::kUnspecified;

  warn_of_changes(setup.path, type.extension, picture, format);
  if (picture.color.is_hdr()) {
    log::warn("{}: HDR is not tone-mapped, so the images will look flat; add a `lut` stage",
              setup.path.string());
  }
  const int threads = setup.image_path ? setup.threads : 1;
  return {.choice = choice,
          .request = {.settings = setup.settings, .format = format, .threads = threads},
          .keep_software = reason_for_software(setup, format)};
}

/// A single photo, or a video's images with their table.
class ImageSink final : public EncodingSink {
 public:
  ImageSink(const SinkSetup& setup, const ImageType& type)
      : EncodingSink(setup, order_for_images(setup, type)),
        image_path_(setup.image_path),
        type_(type),
        recording_(setup.recording) {
    losses().add_other_tracks(recording_, "an image holds only its frame");
    if (recording_.is_photo) photo_metadata_ = kept_metadata(recording_.photo);
  }

  std::optional<std::int64_t> frames_without_position() const override {
    return image_path_ ? std::optional(unplaced_) : std::nullopt;
  }

  bool is_cut_short() const override {
    return FileSink::is_cut_short() || (set_ && set_->is_cut_short());
  }

  void write(const Batch& batch) override {
    losses().add_unread_of_photos(batch);
    drop_frame_data(batch, "an image holds only its frame", losses());
    encoding_.insert(encoding_.end(), batch.frames.begin(), batch.frames.end());
    encoder().encode(batch, to_file_);
  }

  void drain(Ending ending) override {
    encoder().flush(to_file_);
    if (written_ == 0) return drain_empty(ending);
    if (!set_) return file().drain(ending);
    set_->drain(ending);
    if (unplaced_ == 0) return;
    const bool has_telemetry = recording_.locate || unplaced_ < written_;
    log::write(has_telemetry ? log::Level::kWarning : log::Level::kInfo,
               fmt::format("{}: {} of {} images have no position{}", path().string(), unplaced_,
                           written_, has_telemetry ? "" : "; the input has no telemetry"));
  }

 private:
  void open_output() override {
    if (!image_path_) {
      create_file();
      return;
    }
    const auto remove_images = [this](const std::filesystem::path& partial_table) {
      EarlierImages(path(), image_path_, rules()).remove_unfinished(partial_table);
    };
    set_.emplace(create_file({.on_unfinished = remove_images}), image_path_, rules());
  }

  ImageSet* image_set() override { return set_ ? &*set_ : nullptr; }

  media::PhotoMetadata kept_metadata(const media::PhotoMetadata& source) {
    media::PhotoMetadata kept;
    const std::string no_room =
        fmt::format("it cannot be written to {}; try .png", type_.extension);
    if (source.exif.size() > metadata_capacity(type_.codec, media::kExifPreamble)) {
      losses().add_metadata("the EXIF", no_room);
    } else if (!source.exif.empty()) {
      kept.exif = updated_exif(source.exif, format());
      if (kept.exif.empty()) losses().add_metadata("the EXIF", "it is damaged");
    }
    if (source.xmp.size() > metadata_capacity(type_.codec, media::kXmpPreamble)) {
      losses().add_metadata("the XMP", no_room);
    } else {
      kept.xmp = upright_xmp(source.xmp);
    }
    if (type_.codec == AV_CODEC_ID_MJPEG) {
      kept.jpeg_comments = source.jpeg_comments;
      kept.thermal = source.thermal;
      if (kept.thermal) watch_alignment(*kept.thermal);
    } else {
      losses().add_photo({.jpeg_comments = source.jpeg_comments, .thermal = source.thermal},
                         "only a .jpg can hold it");
    }
    if (type_.codec == AV_CODEC_ID_PNG) {
      kept.png_texts = source.png_texts;
    } else {
      losses().add_photo({.png_texts = source.png_texts}, "only a .png can hold it");
    }
    return kept;
  }

  void watch_alignment(const media::ThermalData& thermal) {
    const bool is_aligned =
        thermal.is_upright && thermal.width == format().width && thermal.height == format().height;
    if (is_aligned || std::exchange(has_warned_of_alignment_, true)) return;
    log::warn(
        "{}: the thermal data is kept as it is, and so still covers the whole {}x{} picture "
        "as it was stored",
        path().string(), thermal.width, thermal.height);
  }

  void note_color_profile(const FrameInfo& frame) {
    if (side_data_of(frame, AV_FRAME_DATA_ICC_PROFILE).empty()) return;
    if (type_.codec != AV_CODEC_ID_MJPEG && type_.codec != AV_CODEC_ID_PNG) {
      losses().add_metadata("the ICC profile", "framepipe writes it only to .jpg and .png");
    } else if (format().model == ColorModel::kGray) {
      losses().add_metadata("the ICC profile", "framepipe writes none to a grey image");
    }
  }

  void save(const AVPacket& packet) {
    const FrameInfo frame = std::move(encoding_.front());
    encoding_.pop_front();
    note_color_profile(frame);
    media::Fix fix = recording_.locate ? recording_.locate(frame.seconds) : media::Fix{};
    media::PhotoMetadata metadata = photo_metadata_;
    if (const media::FramePhoto* photo = media::photo_of(frame); photo != nullptr && set_) {
      metadata = kept_metadata(photo->metadata);
      fix.position = position_in_exif(photo->metadata.exif);
    }
    if (metadata.exif.empty()) metadata.exif = exif_of_fix(fix, format());
    const std::span image = av::bytes_of(packet);
    const auto write_to = [&](OutputFile& target) {
      write_image(target, type_.codec, image, metadata);
    };
    if (set_) {
      set_->add(frame, fix.position, write_to);
    } else {
      if (written_ > 0) throw Error(fmt::format("{} can hold only one frame", path().string()));
      write_to(file());
    }
    ++written_;
    if (!fix.position) ++unplaced_;
  }

  ImageNamer image_path_;
  const ImageType& type_;
  const media::Recording& recording_;
  media::PhotoMetadata photo_metadata_;
  std::optional<ImageSet> set_;  ///< empty for a single photo
  std::deque<FrameInfo> encoding_;
  std::int64_t written_ = 0;
  std::int64_t unplaced_ = 0;
  bool has_warned_of_alignment_ = false;
  av::PacketConsumer to_file_ = [this](av::Packet packet) { save(*packet); };
};

}  // namespace

std::unique_ptr<Sink> make_image_sink(const SinkSetup& setup) {
  return std::make_unique<ImageSink>(
      setup, *find_image_type(setup.image_path ? setup.image_path(0) : setup.path));
}

}  // namespace framepipe::encode
