#include "encode/codec/ffmpeg_encoder.h"

extern "C" {
#include <libavutil/imgutils.h>
#include <libswscale/swscale.h>
}

#include <fmt/core.h>

#include <cstring>
#include <new>
#include <span>
#include <string_view>
#include <utility>

#include "core/trace.h"
#include "encode/codec/tuning.h"
#include "framepipe/error.h"
#include "media/call_scope.h"
#include "media/compat.h"
#include "media/pixel_format.h"

namespace framepipe::encode {
namespace {

/// The format that the pipeline can make with the same samples as `format`.
AVPixelFormat in_native_order(AVPixelFormat format) {
  if (format == AV_PIX_FMT_BGR0) return AV_PIX_FMT_RGB24;
  if (format == AV_PIX_FMT_BGRA) return AV_PIX_FMT_RGBA;
  const bool is_big_endian = (av_pix_fmt_desc_get(format)->flags & AV_PIX_FMT_FLAG_BE) != 0;
  return is_big_endian ? av_pix_fmt_swap_endianness(format) : format;
}

/// What `codec` calls `format`: the same samples, though perhaps with their bytes in another order.
AVPixelFormat encoder_pixel_format(const AVCodec& codec, const FrameFormat& format) {
  const AVPixelFormat native = av::to_pixel_format(format);
  AVPixelFormat chosen = native;
  for (const AVPixelFormat listed : av::pixel_formats(codec)) {
    if (listed == native) return native;
    if (in_native_order(listed) == native) chosen = listed;
  }
  return chosen;
}

/// Feeds a codec from host memory, with no copy if the codec makes its own.
class HostFeed final : public FrameFeed {
 public:
  HostFeed(const AVCodec& codec, const FrameFormat& format)
      : width_(format.width),
        height_(format.height),
        given_(av::to_pixel_format(format)),
        taken_(encoder_pixel_format(codec, format)) {
    const std::string_view name = codec.name;
    const bool is_done_with_frame_on_return = name == "libx264" || name == "libx265";
    if (is_done_with_frame_on_return && given_ == taken_) return;

    const int bytes = av::check(
        av_image_get_buffer_size(taken_, width_, padded_height(), kAlignment), "size a frame");
    pool_.reset(av_buffer_pool_init(bytes + kAlignment, av_buffer_allocz));
    if (!pool_) throw std::bad_alloc();
    if (given_ == taken_) return;
    reorder_.reset(sws_getContext(width_, height_, given_, width_, height_, taken_,
                                  SWS_POINT | SWS_BITEXACT, nullptr, nullptr, nullptr));
    av::check(reorder_ ? 0 : AVERROR(EINVAL), "reorder a frame's bytes");
  }

  MemorySpace space() const override { return MemorySpace::kHost; }
  void attach(AVCodecContext& context) override { context.pix_fmt = taken_; }

  av::Frame load(const Batch& batch, int index) override {
    // FFmpeg copies a frame that has no buffer, so this one gets a buffer that owns nothing.
    const Plane& first = batch.planes[0];
    av::Frame view =
        frame_in(given_, av_buffer_create(
                             first.row<std::uint8_t>(index, 0), first.pitch * first.height,
                             [](void* /*opaque*/, std::uint8_t* /*data*/) {}, nullptr,
                             AV_BUFFER_FLAG_READONLY));
    av::point_at(batch, index, *view);
    return pool_ ? copy_of(*view) : std::move(view);
  }

 private:
  static constexpr int kAlignment = 64;

  int padded_height() const { return round_up(height_, 32); }  // encoders read whole blocks

  av::Frame frame_in(AVPixelFormat format, AVBufferRef* new_buffer) const {
    av::BufferRef buffer(new_buffer);
    if (!buffer) throw std::bad_alloc();
    av::Frame frame = av::make_frame();
    frame->buf[0] = buffer.release();
    frame->format = format;
    frame->width = width_;
    frame->height = height_;
    return frame;
  }

  av::Frame copy_of(const AVFrame& view) const {
    av::Frame copy = frame_in(taken_, av_buffer_pool_get(pool_.get()));
    av::check(av_image_fill_arrays(copy->data, copy->linesize, copy->buf[0]->data, taken_, width_,
                                   padded_height(), kAlignment),
              "lay out a frame");
    av::check(reorder_ ? sws_scale(reorder_.get(), view.data, view.linesize, 0, height_, copy->data,
                                   copy->linesize)
                       : av_frame_copy(copy.get(), &view),
              "copy a frame");
    return copy;
  }

  int width_;
  int height_;
  AVPixelFormat given_;
  AVPixelFormat taken_;
  av::BufferPool pool_;  ///< null if frames are lent, not copied
  av::Scaler reorder_;
};

/// Most of a decoded frame's side data describes the old bitstream, or pixels that have changed.
bool still_applies(AVFrameSideDataType type, const EncoderRequest& request) {
  const FrameFormat& format = request.format;
  switch (type) {
    case AV_FRAME_DATA_A53_CC:
      return !request.settings.drop.covers_subtitles();
    case AV_FRAME_DATA_ICC_PROFILE:
      return format.model != ColorModel::kGray;
    case AV_FRAME_DATA_MASTERING_DISPLAY_METADATA:
    case AV_FRAME_DATA_CONTENT_LIGHT_LEVEL:
      return format.color.is_hdr();
    default:
      return false;
  }
}

void carry_side_data(const AVFrame& from, AVFrame& to, const EncoderRequest& request) {
  for (const AVFrameSideData* entry : std::span(from.side_data, from.nb_side_data)) {
    if (!still_applies(entry->type, request)) continue;
    const AVFrameSideData* copy = av_frame_new_side_data(&to, entry->type, entry->size);
    if (copy == nullptr) throw std::bad_alloc();
    std::memcpy(copy->data, entry->data, entry->size);
  }
}

class FfmpegEncoder final : public Encoder {
 public:
  FfmpegEncoder(const AVCodec& codec, const EncoderRequest& request,
                std::unique_ptr<FrameFeed> feed)
      : Encoder(codec.name, codec.id, request, feed->space()),
        feed_(std::move(feed)),
        context_(av::make_codec_context(&codec)) {
    describe_frames(*context_, request);
    if (request.global_header) context_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
    feed_->attach(*context_);
    tune(*context_, request);
    apply_user_options(*context_, request.settings.options);
    const int status = avcodec_open2(context_.get(), &codec, nullptr);
    if (status < 0) {
      throw Error(fmt::format("could not open {} for {}: {} (-v shows the encoder's own reason)",
                              name(), format().describe(), av::error_text(status)));
    }
  }

  ~FfmpegEncoder() override {
    // SVT-AV1 1.4 hangs as it closes unless it has been given a frame.
    if (last_number_ >= 0 || name() != "libsvtav1") return;
    const av::Frame frame(av_frame_alloc());
    const av::Packet packet(av_packet_alloc());
    if (!frame || !packet) return;
    frame->format = context_->pix_fmt;
    frame->width = context_->width;
    frame->height = context_->height;
    frame->pts = 0;
    if (av_frame_get_buffer(frame.get(), 0) < 0) return;
    std::memset(frame->buf[0]->data, 0, frame->buf[0]->size);
    avcodec_send_frame(context_.get(), frame.get());
    avcodec_send_frame(context_.get(), nullptr);
    while (avcodec_receive_packet(context_.get(), packet.get()) >= 0) continue;
  }

  MemoryDemand memory_demand() const override { return feed_->memory_demand(); }

  void describe(AVCodecParameters& parameters) const override {
    av::check(avcodec_parameters_from_context(&parameters, context_.get()), "describe the video");
  }

 private:
  void encode_frames(const Batch& batch, std::int64_t first_number,
                     const av::PacketConsumer& consume) override {
    const TraceRange range("encode");
    const av::CallScope scope;
    for (int index = 0; index < batch.size(); ++index) {
      const av::Frame frame = feed_->load(batch, index);
      frame->pts = last_number_ = first_number + index;
      label(*frame, batch.frames[index]);
      send(frame.get(), consume);
    }
  }

  void flush_frames(const av::PacketConsumer& consume) override {
    const av::CallScope scope;
    send(nullptr, consume);
  }

  void label(AVFrame& frame, const FrameInfo& info) const {
    frame.quality = context_->global_quality;
    frame.sample_aspect_ratio = context_->sample_aspect_ratio;
    frame.colorspace = context_->colorspace;
    frame.color_primaries = context_->color_primaries;
    frame.color_trc = context_->color_trc;
    frame.color_range = context_->color_range;
    frame.chroma_location = context_->chroma_sample_location;
    av::set_interlacing(frame, {format().field_order != FieldOrder::kProgressive,
                                format().field_order == FieldOrder::kTopFirst});
    if (info.side_data) {
      carry_side_data(*static_cast<const AVFrame*>(info.side_data.get()), frame, request());
    }
  }

  void send(const AVFrame* frame, const av::PacketConsumer& consume) {
    const int status = av::encode(*context_, frame, consume);
    if (status < 0) av::check(status, fmt::format("encode frame {} with {}", last_number_, name()));
  }

  std::unique_ptr<FrameFeed> feed_;
  av::CodecContext context_;
  std::int64_t last_number_ = -1;  ///< of the latest frame that was sent
};

}  // namespace

std::vector<FrameFormat> formats_taken_by(const AVCodec& codec) {
  std::vector<AVPixelFormat> listed = av::pixel_formats(codec);
  if (listed.empty()) listed = {AV_PIX_FMT_YUV420P};
  std::vector<FrameFormat> formats;
  for (const AVPixelFormat each : listed) {
    if (const auto format = av::from_pixel_format(in_native_order(each))) {
      formats.push_back(*format);
    }
  }
  return formats;
}

std::unique_ptr<Encoder> open_ffmpeg_encoder(const AVCodec& codec, const EncoderRequest& request,
                                             std::unique_ptr<FrameFeed> feed) {
  if (!feed) feed = std::make_unique<HostFeed>(codec, request.format);
  return std::make_unique<FfmpegEncoder>(codec, request, std::move(feed));
}

}  // namespace framepipe::encode
