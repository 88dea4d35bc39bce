// JPEG on the GPU. A frame's kernels, its copy to the host and the waits between them run one after
// another, so a batch's frames are dealt to a few sessions, each with its own thread and stream.

#include <dlfcn.h>
#include <fmt/core.h>
#include <nvjpeg.h>
#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>
#include "core/log.h"
#include "core/thread_pool.h"
#include "core/trace.h"
#include "encode/codec/gpu_encoders.h"
#include "encode/codec/tuning.h"
#include "framepipe/error.h"

namespace framepipe::encode {
namespace {

/// The functions of nvJPEG that framepipe calls, loaded on first use.
struct NvjpegLibrary {
  /// Throws an Error that says why if the library cannot be loaded.
  static const NvjpegLibrary& get();

  decltype(&nvjpegCreateExV2) create;
  decltype(&nvjpegDestroy) destroy;
  decltype(&nvjpegEncoderStateCreate) create_state;
  decltype(&nvjpegEncoderStateDestroy) destroy_state;
  decltype(&nvjpegEncoderParamsCreate) create_parameters;
  decltype(&nvjpegEncoderParamsDestroy) destroy_parameters;
  decltype(&nvjpegEncoderParamsSetQuality) set_quality;
  decltype(&nvjpegEncoderParamsSetSamplingFactors) set_subsampling;
  decltype(&nvjpegEncodeYUV) encode_yuv;
  decltype(&nvjpegEncodeRetrieveBitstream) retrieve;
};

struct NvjpegDeleter {
  void operator()(nvjpegHandle_t handle) const { NvjpegLibrary::get().destroy(handle); }
  void operator()(nvjpegEncoderState_t state) const { NvjpegLibrary::get().destroy_state(state); }
  void operator()(nvjpegEncoderParams_t parameters) const {
    NvjpegLibrary::get().destroy_parameters(parameters);
  }
};

NvjpegLibrary load_nvjpeg() {
  // Where the system looks, then where the build found it. It stays loaded to the end.
  const std::string name = fmt::format("libnvjpeg.so.{}", NVJPEG_VER_MAJOR);
  void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) {
    library = dlopen((FRAMEPIPE_NVJPEG_FOLDER "/" + name).c_str(), RTLD_LAZY | RTLD_LOCAL);
  }
  if (library == nullptr) throw Error(name + " is not installed");

  const auto bind = [&]<typename Function>(Function& function, const char* symbol) {
    function = reinterpret_cast<Function>(dlsym(library, symbol));
    if (function == nullptr) throw Error(fmt::format("{} has no {}", name, symbol));
  };
  NvjpegLibrary functions{};
  bind(functions.create, "nvjpegCreateExV2");
  bind(functions.destroy, "nvjpegDestroy");
  bind(functions.create_state, "nvjpegEncoderStateCreate");
  bind(functions.destroy_state, "nvjpegEncoderStateDestroy");
  bind(functions.create_parameters, "nvjpegEncoderParamsCreate");
  bind(functions.destroy_parameters, "nvjpegEncoderParamsDestroy");
  bind(functions.set_quality, "nvjpegEncoderParamsSetQuality");
  bind(functions.set_subsampling, "nvjpegEncoderParamsSetSamplingFactors");
  bind(functions.encode_yuv, "nvjpegEncodeYUV");
  bind(functions.retrieve, "nvjpegEncodeRetrieveBitstream");
  return functions;
}

const NvjpegLibrary& NvjpegLibrary::get() {
  static const NvjpegLibrary library = load_nvjpeg();
  return library;
}

/// Throws unless `status` is success. `action` completes "could not ...".
void check_nvjpeg(nvjpegStatus_t status, const char* action) {
  if (status == NVJPEG_STATUS_SUCCESS) return;
  if (status == NVJPEG_STATUS_ALLOCATOR_FAILURE) {
    throw OutOfMemory(fmt::format("nvJPEG could not {}: out of memory", action));
  }
  throw Error(fmt::format("nvJPEG could not {}: status {}", action, static_cast<int>(status)));
}

constexpr int kMostSessions = 3;

/// Serves nvJPEG from the device, so that its memory is counted and capped with all the rest.
class NvjpegMemory {
 public:
  NvjpegMemory(Device& device, MemorySpace space) : device_(device), space_(space) {}

  static int allocate(void* self, void** address, std::size_t bytes, cudaStream_t /*stream*/) {
    auto& memory = *static_cast<NvjpegMemory*>(self);
    try {
      Buffer buffer = memory.device_.allocate(memory.space_, std::max<std::size_t>(bytes, 1));
      *address = buffer.get();
      const std::scoped_lock lock(memory.mutex_);
      memory.held_[*address] = {std::move(buffer), bytes};
      return 0;
    } catch (const std::exception&) {
      return 1;
    }
  }

  static int release(void* self, void* address, std::size_t /*bytes*/, cudaStream_t /*stream*/) {
    auto& memory = *static_cast<NvjpegMemory*>(self);
    const std::scoped_lock lock(memory.mutex_);
    memory.held_.erase(address);  // freeing waits for the GPU's work on it
    return 0;
  }

  std::size_t bytes() const {
    const std::scoped_lock lock(mutex_);
    std::size_t total = 0;
    for (const auto& [address, block] : held_) total += block.second;
    return total;
  }

 private:
  Device& device_;
  MemorySpace space_;
  mutable std::mutex mutex_;
  std::map<void*, std::pair<Buffer, std::size_t>> held_;
};

class NvjpegSession {
 public:
  NvjpegSession(nvjpegHandle_t handle, const EncoderRequest& request, Device& device)
      : handle_(handle),
        subsampling_(request.format.chroma_shift_y != 0   ? NVJPEG_CSS_420
                     : request.format.chroma_shift_x != 0 ? NVJPEG_CSS_422
                                                          : NVJPEG_CSS_444),
        stream_(device.make_stream()),
        done_(device.make_event()) {
    nvjpegEncoderState_t state = nullptr;
    check_nvjpeg(nvjpeg_.create_state(handle_, &state, stream()), "make an encoder");
    state_.reset(state);
    nvjpegEncoderParams_t parameters = nullptr;
    check_nvjpeg(nvjpeg_.create_parameters(handle_, &parameters, stream()), "make an encoder");
    parameters_.reset(parameters);
    check_nvjpeg(nvjpeg_.set_quality(parameters, jpeg_quality(request.settings), stream()),
                 "set the quality");
    check_nvjpeg(nvjpeg_.set_subsampling(parameters, subsampling_, stream()),
                 "set the subsampling");
  }

  av::Packet encode(const Batch& batch, int index) {
    const TraceRange range("nvjpeg");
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
    av::check(av_new_packet(packet.get(), static_cast<int>(size)), "hold a JPEG");
    av_shrink_packet(packet.get(), static_cast<int>(retrieve(packet->data, size)));
    packet->flags = AV_PKT_FLAG_KEY;
    return packet;
  }

 private:
  cudaStream_t stream() const { return static_cast<const CudaStream&>(*stream_).handle(); }

  /// Returns the JPEG's size. With no `target` it does only that.
  std::size_t retrieve(std::uint8_t* target, std::size_t size) {
    check_nvjpeg(nvjpeg_.retrieve(handle_, state_.get(), target, &size, stream()), "fetch a frame");
    stream_->synchronize();
    return size;
  }

  const NvjpegLibrary& nvjpeg_ = NvjpegLibrary::get();
  nvjpegHandle_t handle_;
  nvjpegChromaSubsampling_t subsampling_;
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<Event> done_;
  std::unique_ptr<nvjpegEncoderState, NvjpegDeleter> state_;
  std::unique_ptr<nvjpegEncoderParams, NvjpegDeleter> parameters_;
};

class NvjpegEncoder final : public Encoder {
 public:
  NvjpegEncoder(const EncoderRequest& request, CudaDevice& device)
      : Encoder("nvjpeg", AV_CODEC_ID_MJPEG, request, MemorySpace::kDevice),
        device_(device),
        device_memory_(device, MemorySpace::kDevice),
        pinned_memory_(device, MemorySpace::kHost) {
    device.make_current();
    nvjpegHandle_t handle = nullptr;
    check_nvjpeg(NvjpegLibrary::get().create(NVJPEG_BACKEND_DEFAULT, &device_allocator_,
                                             &pinned_allocator_, 0, &handle),
                 "start");
    handle_.reset(handle);

    add_session();
    session_memory_ = {pinned_memory_.bytes(), device_memory_.bytes()};
  }

  /// The first session is already running, and each further one takes as much again.
  MemoryDemand memory_demand() const override { return {{}, memory_of(most_sessions() - 1)}; }

  void start(MemoryAmount granted) override {
    try {
      while (session_count() < most_sessions() && memory_of(session_count()).fits_in(granted))
        add_session();
    } catch (const OutOfMemory& error) {
      log::debug("nvJPEG keeps to {} sessions: {}", session_count(), error.what());
    }
    threads_.emplace(session_count());
  }

 private:
  int session_count() const { return static_cast<int>(sessions_.size()); }
  int most_sessions() const { return std::clamp(request().threads, 1, kMostSessions); }

  MemoryAmount memory_of(std::size_t sessions) const {
    return {sessions * session_memory_.host, sessions * session_memory_.device};
  }

  /// A session takes its memory at its first frame, so a trial both proves it and sizes it.
  void add_session() {
    device_.make_current();
    NvjpegSession session(handle_.get(), request(), device_);
    session.encode(make_trial_batch(format(), device_), 0);
    sessions_.push_back(std::move(session));
  }

  void encode_frames(const Batch& batch, std::int64_t first_number,
                     const av::PacketConsumer& consume) override {
    std::vector<av::Packet> packets(batch.size());
    const int sessions = std::min(session_count(), batch.size());
    threads_->parallel_for(sessions, [&](int session) {
      for (int index = session; index < batch.size(); index += sessions) {
        packets[index] = sessions_[session].encode(batch, index);
        packets[index]->pts = first_number + index;
      }
    });
    for (av::Packet& packet : packets) consume(std::move(packet));
  }

  CudaDevice& device_;
  NvjpegMemory device_memory_;
  NvjpegMemory pinned_memory_;
  nvjpegDevAllocatorV2_t device_allocator_{NvjpegMemory::allocate, NvjpegMemory::release,
                                           &device_memory_};
  nvjpegPinnedAllocatorV2_t pinned_allocator_{NvjpegMemory::allocate, NvjpegMemory::release,
                                              &pinned_memory_};
  std::unique_ptr<nvjpegHandle, NvjpegDeleter> handle_;
  std::vector<NvjpegSession> sessions_;
  MemoryAmount session_memory_;
  std::optional<ThreadPool> threads_;
};

}  // namespace

std::unique_ptr<Encoder> open_nvjpeg(const EncoderRequest& request, CudaDevice& device) {
  return std::make_unique<NvjpegEncoder>(request, device);
}

}  // namespace framepipe::encode
