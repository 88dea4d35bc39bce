#include <deque>
#include <optional>

#include "core/log.h"
#include "encode/codec/codecs.h"
#include "encode/codec/encoder.h"
#include "encode/image/exif.h"
#include "encode/image/frame_table.h"
#include "encode/image/image_file.h"
#include "encode/image/image_type.h"
#include "encode/image/xmp.h"
#include "encode/losses.h"
#include "encode/negotiation.h"
#include "encode/sinks.h"

namespace framepipe {
namespace {

std::unique_ptr<Encoder> open_image_encoder(const SinkSetup& setup, const ImageType& type) {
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
  const AVCodec& codec = find_encoder(type.encoder);
  FrameFormat format = encodable_format(codec, wanted, false);
  format.color.full_range = true;
  // A PNG that declares video's transfer looks different from the same frame as a JPEG.
  if (!format.color.is_hdr())
    format.color.transfer = format.color.primaries = ColorTags::kUnspecified;

  warn_of_changes(setup.path, type.extension, picture, format);
  if (picture.color.is_hdr()) {
    log::warn("{}: HDR is not tone-mapped, so the images will look flat; add a `lut` stage",
              setup.path.string());
  }
  // One photo is done before nvJPEG has started; and only FFmpeg writes an aspect, or the ICC
  // profile that photos may have.
  const bool is_set = static_cast<bool>(setup.image_path);
  return open_encoder({.codec = &codec,
                       .may_use_gpu = is_set && !setup.recording.sequence_image &&
                                      format.sample_aspect.value() == 1,
                       .settings = setup.settings,
                       .format = format,
                       .threads = is_set ? setup.threads : 1},
                      setup.device);
}

/// A single photo, or a video's images with their table.
class ImageSink final : public Sink {
 public:
  ImageSink(const SinkSetup& setup, const ImageType& type)
      : path_(setup.path),
        image_path_(setup.image_path),
        type_(type),
        recording_(setup.recording),
        losses_(setup.path, setup.recording),
        encoder_(open_image_encoder(setup, type)) {
    losses_.add_other_tracks(recording_, "an image holds only its frame");
    if (recording_.is_photo) photo_metadata_ = kept_metadata({recording_.path, recording_.exif});
  }

  const FrameFormat& format() const override { return encoder_->format(); }
  MemorySpace space() const override { return encoder_->space(); }
  std::size_t device_bytes() const override { return encoder_->device_bytes(); }
  std::string encoder_name() const override { return encoder_->name(); }
  std::vector<DroppedStream> dropped_streams() const override { return losses_.list(); }

  std::optional<std::int64_t> frames_without_position() const override {
    return image_path_ ? std::optional(unplaced_) : std::nullopt;
  }

  void open() override {
    if (image_path_) {
      table_.emplace(path_);
    } else {
      photo_.emplace(path_);
    }
  }

  void write(const Batch& batch) override {
    encoding_.insert(encoding_.end(), batch.frames.begin(), batch.frames.end());
    encoder_->encode(batch, to_file_);
  }

  void finish(Ending ending) override {
    encoder_->flush(to_file_);
    if (written_ == 0) return finish_empty(path_, ending);
    if (photo_) return photo_->commit(ending);
    table_->commit(ending);
    if (unplaced_ == 0) return;
    const bool has_telemetry = recording_.locate || unplaced_ < written_;
    log::write(has_telemetry ? log::Level::kWarning : log::Level::kInfo,
               fmt::format("{}: {} of {} images have no position{}", path_.string(), unplaced_,
                           written_, has_telemetry ? "" : "; the input has no telemetry"));
  }

 private:
  ImageMetadata kept_metadata(const SourceImage& source) {
    ImageMetadata metadata;
    if (source.exif.size() > exif_capacity(type_.codec)) {
      losses_.add_metadata("the EXIF",
                           fmt::format("it cannot be written to {}; try .png", type_.extension));
    } else if (!source.exif.empty()) {
      metadata.exif = updated_exif(source.exif, format());
      if (metadata.exif.empty()) losses_.add_metadata("the EXIF", "it is damaged");
    }
    metadata.xmp = upright_xmp_of(source.path);
    if (!metadata.xmp.empty() && exif_capacity(type_.codec) == 0)
      losses_.add_metadata("the XMP", "framepipe writes it only to .jpg and .png");
    return metadata;
  }

  void note_color_profile(const FrameInfo& frame) {
    if (type_.codec != AV_CODEC_ID_MJPEG && type_.codec != AV_CODEC_ID_PNG &&
        has_side_data(frame, AV_FRAME_DATA_ICC_PROFILE)) {
      losses_.add_metadata("the ICC profile", "framepipe writes it only to .jpg and .png");
    }
  }

  void save(const AVPacket& packet) {
    const FrameInfo frame = std::move(encoding_.front());
    encoding_.pop_front();
    note_color_profile(frame);
    Fix fix = recording_.locate ? recording_.locate(frame.seconds) : Fix{};
    ImageMetadata metadata = photo_metadata_;
    if (recording_.sequence_image) {
      const SourceImage source = recording_.sequence_image(frame.seconds);
      metadata = kept_metadata(source);
      fix.position = position_in_exif(source.exif);
    }
    if (metadata.exif.empty()) metadata.exif = exif_of_fix(fix, format());
    const std::span image(packet.data, packet.size);
    if (photo_) {
      if (written_ > 0) throw Error(fmt::format("{} can hold only one frame", path_.string()));
      write_image(*photo_, type_.codec, image, metadata);
    } else {
      const std::filesystem::path path = image_path_(frame.index);
      OutputFile file(path);
      write_image(file, type_.codec, image, metadata);
      if (written_ == 0) withdraw_earlier_table();
      file.commit();
      table_->add(path, frame, fix.position);
    }
    ++written_;
    if (!fix.position) ++unplaced_;
  }

  /// Once one of an earlier set's images is replaced, that set is no longer complete.
  void withdraw_earlier_table() const {
    std::error_code ignored;
    if (!is_stream(path_)) std::filesystem::remove(path_, ignored);
  }

  std::filesystem::path path_;
  std::function<std::filesystem::path(std::int64_t)> image_path_;
  const ImageType& type_;
  const Recording& recording_;
  Losses losses_;
  std::unique_ptr<Encoder> encoder_;
  ImageMetadata photo_metadata_;
  std::optional<OutputFile> photo_;
  std::optional<FrameTable> table_;
  std::deque<FrameInfo> encoding_;
  std::int64_t written_ = 0;
  std::int64_t unplaced_ = 0;
  PacketConsumer to_file_ = [this](av::Packet packet) { save(*packet); };
};

}  // namespace

std::unique_ptr<Sink> make_image_sink(const SinkSetup& setup) {
  return std::make_unique<ImageSink>(
      setup, *find_image_type(setup.image_path ? setup.image_path(0) : setup.path));
}

}  // namespace framepipe
