#include "encode/codec/host_feed.h"

extern "C" {
#include <libavutil/imgutils.h>
#include <libswscale/swscale.h>
}

#include <new>
#include <string_view>

#include "encode/codec/codecs.h"
#include "media/pixel_format.h"

namespace framepipe {
namespace {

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

}  // namespace

std::unique_ptr<FrameFeed> make_host_feed(const AVCodec& codec, const FrameFormat& format) {
  return std::make_unique<HostFeed>(codec, format);
}

}  // namespace framepipe
