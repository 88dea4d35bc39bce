#include <fmt/core.h>

#include <deque>
#include <optional>
#include <utility>

#include "encode/codec/choice.h"
#include "encode/image/exif.h"
#include "encode/image/image_file.h"
#include "encode/image/image_tagger.h"
#include "encode/image/image_type.h"
#include "encode/mux/frame_data.h"
#include "encode/negotiation.h"
#include "encode/redaction.h"
#include "encode/sinks/file_sink.h"
#include "encode/sinks/image_set.h"
#include "framepipe/error.h"
#include "media/frame_photo.h"

namespace framepipe::encode {
namespace {

Obstacle reason_for_software(const SinkSetup& setup, const FrameFormat& format) {
  constexpr int kPhotosWorthAStart = 32;
  if (!setup.image_path && (setup.cache == nullptr || setup.cache->photos() < kPhotosWorthAStart)) {
    return fmt::format("it starts only for {} photos or more, with no --max-memory",
                       kPhotosWorthAStart);
  }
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

  warn_of_changes(setup, type.extension, picture, format);
  if (picture.color.is_hdr()) {
    setup.warn("HDR is not tone-mapped, so the images will look flat; add a `tonemap` stage");
  }
  const int threads = setup.image_path ? setup.threads : 1;
  return {.choice = choice,
          .request = {.settings = setup.settings,
                      .format = format,
                      .threads = threads,
                      .cache = setup.cache,
                      .low_delay = setup.low_latency},
          .keep_software = reason_for_software(setup, format)};
}

/// A single photo, or a video's images with their table.
class ImageSink final : public EncodingSink {
 public:
  ImageSink(const SinkSetup& setup, const ImageType& type)
      : EncodingSink(setup, /*has_tracks=*/false, order_for_images(setup, type)),
        image_path_(setup.image_path),
        type_(type),
        drops_location_(setup.settings.drop.location),
        tagger_(recording(), type, format(), setup.framing, setup.settings.camera, losses()) {
    if (recording().is_photo)
      photo_metadata_ = tagger_.of_photo(recording().photo, recording().format);
  }

  std::optional<std::int64_t> frames_without_position() const override {
    return image_path_ && !drops_location_ ? std::optional(unplaced_) : std::nullopt;
  }

  std::int64_t bytes_written() const override {
    return FileSink::bytes_written() + (set_ ? set_->image_bytes() : 0);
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
    if (unplaced_ == 0 || drops_location_) return;
    const bool has_telemetry = recording().locate || unplaced_ < written_;
    losses().say(fmt::format("{} of {} images have no position{}", unplaced_, written_,
                             has_telemetry ? "" : "; the input has no telemetry"),
                 has_telemetry ? log::Level::kWarning : log::Level::kInfo);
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
    media::Fix fix = recording().locate ? recording().locate(frame.seconds) : media::Fix{};
    media::PhotoMetadata metadata;
    if (recording().is_photo) {
      metadata = photo_metadata_;
    } else if (const media::FramePhoto* photo = media::photo_of(frame)) {
      const media::PhotoMetadata source =
          drops_location_ ? without_location(photo->metadata, losses()) : photo->metadata;
      metadata = tagger_.of_photo(source, photo->stored);
      fix.position = position_in_exif(source.exif);
    } else {
      metadata = tagger_.of_frame(fix);
    }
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
  bool drops_location_;
  ImageTagger tagger_;
  media::PhotoMetadata photo_metadata_;
  std::optional<ImageSet> set_;  ///< empty for a single photo
  std::deque<FrameInfo> encoding_;
  std::int64_t written_ = 0;
  std::int64_t unplaced_ = 0;
  av::PacketConsumer to_file_ = [this](av::Packet packet) { save(*packet); };
};

}  // namespace

std::unique_ptr<Sink> make_image_sink(const SinkSetup& setup) {
  return std::make_unique<ImageSink>(
      setup, *find_image_type(setup.image_path ? setup.image_path(0) : setup.path));
}

}  // namespace framepipe::encode
