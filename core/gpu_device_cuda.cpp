#include <fmt/core.h>

#include <utility>

#include "core/cuda_check.h"
#include "core/gpu_device.h"

namespace framepipe {
namespace {

void select_gpu(int ordinal) { check_cuda(cudaSetDevice(ordinal), "select the GPU"); }

struct CudaDeleter {
  void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
  void operator()(cudaStream_t stream) const { cudaStreamDestroy(stream); }
};

class RuntimeEvent final : public Event {
 public:
  RuntimeEvent() {
    // A thread that spins on an event takes a core from the codecs.
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreateWithFlags(&event, cudaEventBlockingSync), "create an event");
    event_.reset(event);
  }

  static cudaEvent_t handle_of(const Event& event) {
    return static_cast<const RuntimeEvent&>(event).event_.get();
  }

  void synchronize() const override {
    check_cuda(cudaEventSynchronize(event_.get()), "finish its work");
  }

  double milliseconds_since(const Event& earlier) const override {
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, handle_of(earlier), event_.get()),
               "time its work");
    return milliseconds;
  }

 private:
  std::unique_ptr<CUevent_st, CudaDeleter> event_;
};

class RuntimeStream final : public CudaStream {
 public:
  RuntimeStream(const GpuTraits& gpu, int priority) : gpu_(gpu) {
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, priority),
               "create a stream");
    stream_.reset(stream);
  }

  const GpuTraits& gpu() const override { return gpu_; }

  cudaStream_t handle() const override {
    select_gpu(gpu_.ordinal);
    return stream_.get();
  }

  void copy(const Plane& from, const Plane& to) override {
    const auto is_gapless = [](const Plane& plane) {
      return plane.frame_stride == plane.pitch * plane.height;
    };
    if (is_gapless(from) && is_gapless(to)) {
      copy_rows(from, to, static_cast<std::size_t>(from.height) * from.frames);
      return;
    }
    for (int frame = 0; frame < from.frames; ++frame) {
      copy_rows(from.frame_range(frame, 1), to.frame_range(frame, 1), from.height);
    }
  }

  void copy_bytes(const void* from, void* to, std::size_t bytes) override {
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, handle()), "copy memory");
  }

  void clear(void* data, std::size_t bytes) override {
    check_cuda(cudaMemsetAsync(data, 0, bytes, handle()), "clear memory");
  }

  void record(Event& event) override {
    check_cuda(cudaEventRecord(RuntimeEvent::handle_of(event), handle()), "record an event");
  }

  void wait(const Event& event) override {
    check_cuda(cudaStreamWaitEvent(handle(), RuntimeEvent::handle_of(event)), "wait for an event");
  }

  void synchronize() override { check_cuda(cudaStreamSynchronize(handle()), "finish its work"); }

 private:
  void copy_rows(const Plane& from, const Plane& to, std::size_t rows) {
    const std::size_t row_bytes = from.row_bytes();
    if (from.pitch == from.row_bytes() && to.pitch == from.pitch) {
      copy_bytes(from.data, to.data, rows * row_bytes);
      return;
    }
    check_cuda(cudaMemcpy2DAsync(to.data, to.pitch, from.data, from.pitch, row_bytes, rows,
                                 cudaMemcpyDefault, handle()),
               "copy a frame");
  }

  const GpuTraits& gpu_;
  std::unique_ptr<CUstream_st, CudaDeleter> stream_;
};

class RuntimeDevice final : public CudaDevice {
 public:
  RuntimeDevice(GpuTraits gpu, std::size_t max_memory)
      : CudaDevice(max_memory), gpu_(std::move(gpu)) {
    make_current();
  }

  const GpuTraits& gpu() const override { return gpu_; }
  void make_current() const override { select_gpu(gpu_.ordinal); }

  std::unique_ptr<Stream> make_stream() override {
    make_current();
    return std::make_unique<RuntimeStream>(gpu_, 0);
  }

  std::unique_ptr<Stream> make_urgent_stream() override {
    make_current();
    return std::make_unique<RuntimeStream>(gpu_, -1);
  }

  std::unique_ptr<Event> make_event() override {
    make_current();
    return std::make_unique<RuntimeEvent>();
  }

 private:
  Buffer allocate_uncounted(MemorySpace space, std::size_t bytes) override {
    make_current();
    void* data = nullptr;
    if (space == MemorySpace::kHost) {
      check_cuda(cudaHostAlloc(&data, bytes, cudaHostAllocPortable),
                 fmt::format("pin {} of host memory", describe_bytes(bytes)).c_str());
      return {static_cast<std::byte*>(data), cudaFreeHost};
    }
    check_cuda(cudaMalloc(&data, bytes),
               fmt::format("allocate {} on the GPU", describe_bytes(bytes)).c_str());
    return {static_cast<std::byte*>(data), cudaFree};
  }

  std::size_t free_device_bytes() const override {
    make_current();
    std::size_t free = 0;
    std::size_t total = 0;
    check_cuda(cudaMemGetInfo(&free, &total), "read the GPU's free memory");
    return free;
  }

  GpuTraits gpu_;
};

}  // namespace

std::vector<GpuTraits> list_gpus() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw Error(
        fmt::format("no NVIDIA driver for CUDA {} or later is installed", CUDART_VERSION / 1000));
  }
  check_cuda(status, "find a GPU");

  std::vector<GpuTraits> gpus;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, ordinal), "describe the GPU");
    gpus.push_back({.ordinal = ordinal,
                    .name = properties.name,
                    .compute_capability = properties.major * 10 + properties.minor,
                    .multiprocessors = properties.multiProcessorCount,
                    .shared_bytes_per_block = properties.sharedMemPerBlockOptin,
                    .l2_bytes = static_cast<std::size_t>(properties.l2CacheSize),
                    .memory_bytes = properties.totalGlobalMem});
  }
  return gpus;
}

std::unique_ptr<CudaDevice> open_cuda_device(const GpuTraits& gpu, std::size_t max_memory) {
  return std::make_unique<RuntimeDevice>(gpu, max_memory);
}

}  // namespace framepipe
