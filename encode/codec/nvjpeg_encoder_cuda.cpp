// JPEG on the GPU. A frame's kernels, its copy to the host and the waits between them run one after
// another, so a batch's frames are dealt to a few sessions, each with its own thread and stream.

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/bytes.h"
#include "core/log.h"
#include "core/setup_cache.h"
#include "core/thread_pool.h"
#include "core/trace.h"
#include "encode/codec/gpu_encoders.h"
#include "encode/codec/nvjpeg_library.h"
#include "encode/codec/tuning.h"
#include "encode/image/image_file.h"
#include "framepipe/error.h"

namespace framepipe::encode {
namespace {

constexpr int kMostSessions = 3;

class NvjpegSession {
 public:
  /// A session takes its memory at its first frame, so a trial both proves it and sizes it.
  NvjpegSession(const EncoderRequest& request, CudaDevice& device)
      : device_(device),
        handle_(nvjpeg_handle(device.gpu())),
        frame_bytes_(frame_bytes(request.format)),
        stream_(device.make_stream()),
        done_(device.make_event()) {
    NvjpegAllocations allocations(device);
    nvjpegEncoderState_t state = nullptr;
    check_nvjpeg(nvjpeg_.create_encoder(handle_, &state, stream()), "make an encoder");
    state_.reset(state);
    nvjpegEncoderParams_t parameters = nullptr;
    check_nvjpeg(nvjpeg_.create_parameters(handle_, &parameters, stream()), "make an encoder");
    parameters_.reset(parameters);
    apply_settings(request);
    code_frame(make_trial_batch(request.format, device), 0, 0);
    memory_ = allocations.total();
  }

  MemoryAmount memory() const { return memory_; }

  /// True if it has taken the memory for such frames.
  bool suits(const FrameFormat& format) const { return frame_bytes(format) <= frame_bytes_; }

  void apply_settings(const EncoderRequest& request) {
    subsampling_ = request.format.chroma_shift_y != 0   ? NVJPEG_CSS_420
                   : request.format.chroma_shift_x != 0 ? NVJPEG_CSS_422
                                                        : NVJPEG_CSS_444;
    check_nvjpeg(nvjpeg_.set_quality(parameters_.get(), jpeg_quality(request.settings), stream()),
                 "set the quality");
    check_nvjpeg(nvjpeg_.set_subsampling(parameters_.get(), subsampling_, stream()),
                 "set the subsampling");
  }

  /// Gives the frame's ICC profile too, as FFmpeg's encoder does.
  av::Packet encode(const Batch& batch, int index) {
    const TraceRange range("nvjpeg");
    NvjpegAllocations allocations(device_);
    const std::string profile =
        profile_segments(as_text(side_data_of(batch.frames[index], AV_FRAME_DATA_ICC_PROFILE)));
    av::Packet packet = code_frame(batch, index, profile.size());
    const std::span jpeg = av::bytes_of(*packet).subspan(profile.size());
    const std::size_t opening = jpeg_opening_bytes(as_text(jpeg));
    if (!profile.empty())
      std::ranges::copy(profile, std::copy_n(jpeg.begin(), opening, packet->data));
    return packet;
  }

 private:
  cudaStream_t stream() const { return static_cast<const CudaStream&>(*stream_).handle(); }

  /// The JPEG starts `room` bytes into the packet.
  av::Packet code_frame(const Batch& batch, int index, std::size_t room) {
    nvjpegImage_t image{};
    for (int plane = 0; plane < 3; ++plane) {
      image.channel[plane] = batch.planes[plane].row<unsigned char>(index, 0);
      image.pitch[plane] = batch.planes[plane].pitch;
    }
    check_nvjpeg(nvjpeg_.encode_yuv(handle_, state_.get(), parameters_.get(), &image, subsampling_,
                                    batch.format.width, batch.format.height, stream()),
                 "encode a frame");
    stream_->record(*done_);
    done_->synchronize();  // sleeps, where nvJPEG's own wait would spin

    const std::size_t size = retrieve(nullptr, 0);
    av::Packet packet = av::make_packet();
    av::check(av_new_packet(packet.get(), static_cast<int>(room + size)), "hold a JPEG");
    av_shrink_packet(packet.get(), static_cast<int>(room + retrieve(packet->data + room, size)));
    packet->flags = AV_PKT_FLAG_KEY;
    return packet;
  }

  /// Returns the JPEG's size. With no `target` it does only that.
  std::size_t retrieve(std::uint8_t* target, std::size_t size) {
    check_nvjpeg(nvjpeg_.retrieve(handle_, state_.get(), target, &size, stream()), "fetch a frame");
    stream_->synchronize();
    return size;
  }

  const NvjpegLibrary& nvjpeg_ = NvjpegLibrary::get();
  CudaDevice& device_;
  nvjpegHandle_t handle_;
  std::size_t frame_bytes_;
  nvjpegChromaSubsampling_t subsampling_ = NVJPEG_CSS_420;
  MemoryAmount memory_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<Event> done_;
  NvjpegOwner<nvjpegEncoderState_t> state_;
  NvjpegOwner<nvjpegEncoderParams_t> parameters_;
};

using NvjpegSessions = std::vector<std::unique_ptr<NvjpegSession>>;

class NvjpegEncoder final : public Encoder {
 public:
  NvjpegEncoder(const EncoderRequest& request, CudaDevice& device)
      : Encoder("nvjpeg", AV_CODEC_ID_MJPEG, request, MemorySpace::kDevice),
        device_(device),
        idle_(request.cache != nullptr ? request.cache->get<NvjpegSessions>() : nullptr) {
    if (idle_ != nullptr) take_idle_session();
    if (sessions_.empty()) add_session();
  }

  /// One that never started may have been dropped for want of memory, so its session goes too.
  ~NvjpegEncoder() override {
    if (idle_ != nullptr && threads_) idle_->push_back(std::move(sessions_.front()));
  }

  /// The first session is already running, and each further one takes as much again.
  MemoryDemand memory_demand() const override {
    return {inherited_, inherited_ + memory_of(most_sessions() - 1)};
  }

  void start(MemoryAmount granted) override {
    try {
      while (session_count() < most_sessions() &&
             memory_of(session_count()).fits_in(granted - inherited_)) {
        add_session();
      }
    } catch (const OutOfMemory& error) {
      log::debug("nvJPEG keeps to {} sessions: {}", session_count(), error.what());
    }
    threads_.emplace(session_count());
  }

 private:
  int session_count() const { return static_cast<int>(sessions_.size()); }
  int most_sessions() const { return std::clamp(request().threads, 1, kMostSessions); }

  MemoryAmount memory_of(std::size_t sessions) const {
    const MemoryAmount each = sessions_.front()->memory();
    return {sessions * each.host, sessions * each.device};
  }

  void add_session() { sessions_.push_back(std::make_unique<NvjpegSession>(request(), device_)); }

  /// If none suits, one is freed, so that there are never more than one photo has needed.
  void take_idle_session() {
    if (idle_->empty()) return;
    const auto suited =
        std::ranges::find_if(*idle_, [this](const auto& idle) { return idle->suits(format()); });
    if (suited == idle_->end()) return idle_->pop_back();
    sessions_.push_back(std::move(*suited));
    idle_->erase(suited);
    sessions_.front()->apply_settings(request());
    inherited_ = sessions_.front()->memory();
  }

  void encode_frames(const Batch& batch, std::int64_t first_number,
                     const av::PacketConsumer& consume) override {
    std::vector<av::Packet> packets(batch.size());
    const int sessions = std::min(session_count(), batch.size());
    threads_->parallel_for(sessions, [&](int session) {
      for (int index = session; index < batch.size(); index += sessions) {
        packets[index] = sessions_[session]->encode(batch, index);
        packets[index]->pts = first_number + index;
      }
    });
    for (av::Packet& packet : packets) consume(std::move(packet));
  }

  CudaDevice& device_;
  std::shared_ptr<NvjpegSessions> idle_;  ///< those of the worker's earlier photos; may be null
  MemoryAmount inherited_;  ///< of such a session, which the plan did not see allocated
  NvjpegSessions sessions_;
  std::optional<ThreadPool> threads_;
};

}  // namespace

std::unique_ptr<Encoder> open_nvjpeg(const EncoderRequest& request, CudaDevice& device) {
  return std::make_unique<NvjpegEncoder>(request, device);
}

}  // namespace framepipe::encode
