#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <optional>
#include <utility>

#include "core/gpu_device.h"
#include "core/log.h"
#include "core/trace.h"
#include "decode/codec/frame_converter.h"
#include "decode/codec/nvdec.h"
#include "framepipe/error.h"
#include "media/compat.h"
#include "media/hardware_device.h"
#include "media/pixel_format.h"

namespace framepipe::decode {
namespace {

/// The argument of `cuvidGetDecoderCaps`, whose header is not part of the CUDA toolkit.
struct DecoderCaps {
  int codec = 0;
  int chroma_format = 1;  // 4:2:0
  unsigned depth_above_8 = 0;
  std::array<unsigned, 3> reserved_in{};
  std::uint8_t is_supported = 0;
  std::uint8_t engines = 0;
  std::uint16_t output_formats = 0;
  unsigned max_width = 0;
  unsigned max_height = 0;
  unsigned max_macroblocks = 0;
  std::uint16_t min_width = 0;
  std::uint16_t min_height = 0;
  std::array<unsigned, 11> reserved_out{};
};
static_assert(sizeof(DecoderCaps) == 88);

using GetCaps = int(DecoderCaps*);

/// The library is loaded on first use, so that the program starts without it. It stays loaded,
/// which also spares FFmpeg loading it again for each session.
GetCaps* load_get_caps() {
  void* library = dlopen("libnvcuvid.so.1", RTLD_LAZY);
  void* function = library != nullptr ? dlsym(library, "cuvidGetDecoderCaps") : nullptr;
  if (function == nullptr) throw Error("the driver's libnvcuvid.so.1 is not installed");
  return reinterpret_cast<GetCaps*>(function);
}

/// Counts memory that the driver allocates against the cap.
class BudgetCharge {
 public:
  BudgetCharge(MemoryBudget& budget, std::size_t bytes) : budget_(budget), bytes_(bytes) {
    budget.reserve(bytes);
  }
  ~BudgetCharge() { budget_.release(bytes_); }
  BudgetCharge(const BudgetCharge&) = delete;
  BudgetCharge& operator=(const BudgetCharge&) = delete;

 private:
  MemoryBudget& budget_;
  std::size_t bytes_;
};

/// What the sessions of one input share.
struct NvdecShare {
  const VideoTraits& video;
  Device& gpu;
  NvdecSetup setup;
  BufferPool pool;
  std::atomic<bool> has_warned = false;
};

class NvdecDecoder final : public Decoder {
 public:
  explicit NvdecDecoder(std::shared_ptr<NvdecShare> share)
      : gpu_(open_cuda_device(static_cast<CudaDevice&>(share->gpu).gpu())),
        stream_(gpu_->make_stream()),
        copied_(gpu_->make_event()),
        context_(
            make_decoder_context(*find_nvdec_decoder(share->video.codec->codec_id), share->video)) {
    attach(std::move(share));
    context_->hw_device_ctx =
        av::make_hardware_device(static_cast<const CudaStream&>(*stream_)).release();
    context_->hwaccel_flags |= av::kMapSurfacesFlag;
    context_->opaque = this;
    context_->get_format = get_format;
    av::check(avcodec_open2(context_.get(), nullptr, nullptr), "open an NVDEC session");
  }

  void attach(std::shared_ptr<NvdecShare> share) {
    share_ = std::move(share);
    charge_.emplace(share_->gpu.budget(MemorySpace::kDevice), share_->setup.session_bytes);
  }

  bool detach() override {
    if (staging_) return false;
    charge_.reset();
    share_.reset();
    return true;
  }

  AVCodecContext& context() override { return *context_; }

  Batch take(av::Frame frame) override {
    const TraceRange range("copy surface");
    FrameFormat format = share_->video.format;
    if (frame->format != AV_PIX_FMT_CUDA) {
      const Batch staged =
          allocate_batch(format, std::vector<FrameInfo>(1), MemorySpace::kHost, *staging_, 1);
      converter_.convert(*frame, staged);
      return copy_to_pool(staged);
    }
    format.layout = Layout::kSemiPlanar;
    return copy_to_pool(av::view_of(*frame, format, MemorySpace::kDevice));
  }

 private:
  /// FFmpeg asks at the start and at each change of format, and again without NVDEC if that fails.
  static AVPixelFormat get_format(AVCodecContext* context, const AVPixelFormat* offered) {
    auto& self = *static_cast<NvdecDecoder*>(context->opaque);
    const bool is_as_planned = is_like_first_frame(*context, self.share_->video);
    if (is_as_planned && offers_nvdec(offered)) return AV_PIX_FMT_CUDA;
    try {
      self.fall_back(is_as_planned ? "the driver refuses a session"
                                   : "the frame size or format changes");
      return context->sw_pix_fmt;
    } catch (...) {
      self.keep_failure();
      return AV_PIX_FMT_NONE;
    }
  }

  void fall_back(std::string_view reason) {
    const NvdecSetup& setup = share_->setup;
    if (!setup.may_fall_back) {
      throw Error(
          fmt::format("{}: NVDEC cannot go on, as {}; use --decoder software", setup.path, reason));
    }
    if (!staging_) staging_ = share_->gpu.make_pool(MemorySpace::kHost);
    if (!share_->has_warned.exchange(true))
      log::warn("{}: {}, so decoding goes on in software", setup.path, reason);
  }

  /// A session has few surfaces, and frames may wait long for their turn.
  Batch copy_to_pool(const Batch& source) {
    const FrameFormat& format = source.format;
    const Buffer buffer =
        share_->pool.acquire(std::max(nvdec_frame_bytes(format), frame_bytes(format)));
    Batch batch{.format = format, .space = MemorySpace::kDevice, .frames = source.frames};
    std::byte* data = buffer.get();
    for (int plane = 0; plane < format.plane_count(); ++plane) {
      batch.planes[plane] = stack_at(data, format.plane_shape(plane), 1);
      batch.storage[plane] = buffer;
      data += stacked_bytes(format.plane_shape(plane), 1);
    }
    stream_->copy_batch(source, batch);
    stream_->record(*copied_);
    copied_->synchronize();
    return batch;
  }

  std::shared_ptr<NvdecShare> share_;
  std::optional<BudgetCharge> charge_;
  /// For the stream and the event, since a session may outlive the worker that opened it.
  std::unique_ptr<Device> gpu_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<Event> copied_;
  std::optional<BufferPool> staging_;  ///< once software has taken over
  FrameConverter converter_;
  av::CodecContext context_;  // last, as it works in the stream
};

}  // namespace

NvdecAbility ask_nvdec(Device& gpu, AVCodecID codec, int depth) {
  static const std::map<AVCodecID, int> kDriverCodes{
      {AV_CODEC_ID_MPEG1VIDEO, 0}, {AV_CODEC_ID_MPEG2VIDEO, 1}, {AV_CODEC_ID_MPEG4, 2},
      {AV_CODEC_ID_VC1, 3},        {AV_CODEC_ID_H264, 4},       {AV_CODEC_ID_MJPEG, 5},
      {AV_CODEC_ID_HEVC, 8},       {AV_CODEC_ID_VP8, 9},        {AV_CODEC_ID_VP9, 10},
      {AV_CODEC_ID_AV1, 11}};
  static GetCaps* const get_caps = load_get_caps();
  const auto code = kDriverCodes.find(codec);
  if (code == kDriverCodes.end()) return {};

  static_cast<CudaDevice&>(gpu).make_current();
  DecoderCaps caps{.codec = code->second, .depth_above_8 = static_cast<unsigned>(depth - 8)};
  if (get_caps(&caps) != 0 || caps.is_supported == 0) return {};
  return {.engines = std::max<int>(caps.engines, 1),  // older drivers do not say
          .min_width = caps.min_width,
          .min_height = caps.min_height,
          .max_width = static_cast<int>(caps.max_width),
          .max_height = static_cast<int>(caps.max_height),
          .max_macroblocks = caps.max_macroblocks};
}

DecoderFactory nvdec_decoders(const VideoTraits& video, Device& gpu, const NvdecSetup& setup) {
  const BufferPool pool(slab_allocator(
      [&gpu](std::size_t bytes) { return gpu.allocate(MemorySpace::kDevice, bytes); },
      nvdec_frame_bytes(video.format), setup.pooled_frames));
  // NOLINTNEXTLINE(modernize-make-shared): in Clang 14 it cannot initialize an aggregate.
  const std::shared_ptr<NvdecShare> share(new NvdecShare{video, gpu, setup, pool});
  return [share](std::unique_ptr<Decoder> detached) -> std::unique_ptr<Decoder> {
    if (!detached) return std::make_unique<NvdecDecoder>(share);
    static_cast<NvdecDecoder&>(*detached).attach(share);
    return detached;
  };
}

}  // namespace framepipe::decode
