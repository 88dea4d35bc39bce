extern "C" {
#include <libavutil/hwcontext.h>
}

#include <new>

#include "encode/codec/device_feed.h"
#include "media/hardware_device.h"
#include "media/pixel_format.h"

namespace framepipe {
namespace {

/// NVENC is given one address and one pitch, expects chroma right after luma, and holds a frame
/// until its packet is out. So each frame is copied, on the device, to one of FFmpeg's surfaces.
class DeviceFeed final : public FrameFeed {
 public:
  DeviceFeed(const FrameFormat& format, CudaDevice& device)
      : format_(format), stream_(device.make_stream()), copied_(device.make_event()) {
    const av::BufferRef gpu = av::make_hardware_device(static_cast<const CudaStream&>(*stream_));
    surfaces_.reset(av_hwframe_ctx_alloc(gpu.get()));
    if (!surfaces_) throw std::bad_alloc();
    auto& pool = *reinterpret_cast<AVHWFramesContext*>(surfaces_->data);
    pool.format = AV_PIX_FMT_CUDA;
    pool.sw_format = av::to_pixel_format(format);
    pool.width = format.width;
    pool.height = format.height;
    av::check(av_hwframe_ctx_init(surfaces_.get()), "make surfaces for NVENC");
  }

  MemorySpace space() const override { return MemorySpace::kDevice; }

  /// An estimate: FFmpeg keeps up to 16 surfaces in flight, and the driver does not say what its
  /// reference frames and search buffers take.
  MemoryDemand memory_demand() const override {
    const MemoryAmount amount{.device = 32 * frame_bytes(format_)};
    return {amount, amount};
  }

  void attach(AVCodecContext& context) override {
    context.pix_fmt = AV_PIX_FMT_CUDA;
    context.sw_pix_fmt = av::to_pixel_format(format_);
    context.hw_frames_ctx = av_buffer_ref(surfaces_.get());
    if (context.hw_frames_ctx == nullptr) throw std::bad_alloc();
  }

  av::Frame load(const Batch& batch, int index) override {
    av::Frame surface = av::make_frame();
    av::check(av_hwframe_get_buffer(surfaces_.get(), surface.get(), 0), "get a surface for NVENC");
    stream_->copy_batch(batch.slice(index, 1),
                        av::view_of(*surface, format_, MemorySpace::kDevice));
    stream_->record(*copied_);
    copied_->synchronize();
    return surface;
  }

 private:
  FrameFormat format_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<Event> copied_;
  av::BufferRef surfaces_;
};

}  // namespace

std::unique_ptr<FrameFeed> make_device_feed(const FrameFormat& format, CudaDevice& device) {
  return std::make_unique<DeviceFeed>(format, device);
}

}  // namespace framepipe
