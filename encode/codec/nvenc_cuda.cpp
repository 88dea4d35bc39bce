extern "C" {
#include <libavutil/hwcontext.h>
}

#include <mutex>
#include <new>
#include <set>
#include <tuple>

#include "encode/codec/gpu_encoders.h"
#include "framepipe/error.h"
#include "media/hardware_device.h"
#include "media/pixel_format.h"

namespace framepipe::encode {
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

/// A session can open and still fail at its first frame, when it is too late to choose another.
void prove_nvenc(const AVCodec& codec, const EncoderRequest& request, CudaDevice& device) {
  static std::mutex mutex;
  static std::set<std::tuple<int, const AVCodec*, int>> proven;
  const std::tuple kind(device.gpu().ordinal, &codec, request.format.depth);
  const std::scoped_lock lock(mutex);
  if (proven.contains(kind)) return;

  const auto trial = open_ffmpeg_encoder(codec, request, make_device_feed(request.format, device));
  int packets = 0;
  const av::PacketConsumer count = [&](av::Packet /*packet*/) { ++packets; };
  trial->encode(make_trial_batch(request.format, device), count);
  trial->flush(count);
  if (packets != 1) throw Error(trial->name() + " gave nothing for a trial frame");
  proven.insert(kind);
}

}  // namespace

std::unique_ptr<FrameFeed> make_device_feed(const FrameFormat& format, CudaDevice& device) {
  return std::make_unique<DeviceFeed>(format, device);
}

std::unique_ptr<Encoder> open_nvenc(const AVCodec& codec, EncoderRequest request,
                                    CudaDevice& device) {
  request.format.layout = Layout::kSemiPlanar;
  prove_nvenc(codec, request, device);
  return open_ffmpeg_encoder(codec, request, make_device_feed(request.format, device));
}

}  // namespace framepipe::encode
