#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <string>
#include <utility>

#include "encode/codec/nvjpeg_library.h"
#include "framepipe/error.h"

namespace framepipe::encode {
namespace {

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
  bind(functions.create_encoder, "nvjpegEncoderStateCreate");
  bind(functions.destroy_encoder, "nvjpegEncoderStateDestroy");
  bind(functions.create_parameters, "nvjpegEncoderParamsCreate");
  bind(functions.destroy_parameters, "nvjpegEncoderParamsDestroy");
  bind(functions.set_quality, "nvjpegEncoderParamsSetQuality");
  bind(functions.set_subsampling, "nvjpegEncoderParamsSetSamplingFactors");
  bind(functions.encode_yuv, "nvjpegEncodeYUV");
  bind(functions.retrieve, "nvjpegEncodeRetrieveBitstream");
  return functions;
}

thread_local NvjpegAllocations* current_allocations = nullptr;

/// One GPU's handle, with the memory that nvJPEG holds through it.
class SharedHandle {
 public:
  explicit SharedHandle(const GpuTraits& gpu) : device_(open_cuda_device(gpu)) {
    check_nvjpeg(NvjpegLibrary::get().create(NVJPEG_BACKEND_DEFAULT, &device_allocator_,
                                             &pinned_allocator_, 0, &handle_),
                 "start");
  }

  nvjpegHandle_t handle() const { return handle_; }

 private:
  template <MemorySpace kSpace>
  static int allocate(void* self, void** address, std::size_t bytes, cudaStream_t /*stream*/) {
    auto& shared = *static_cast<SharedHandle*>(self);
    bytes = std::max<std::size_t>(bytes, 1);
    try {
      Buffer buffer = current_allocations != nullptr ? current_allocations->allocate(kSpace, bytes)
                                                     : shared.device_->allocate(kSpace, bytes);
      *address = buffer.get();
      const std::scoped_lock lock(shared.mutex_);
      shared.held_[*address] = std::move(buffer);
      return 0;
    } catch (const std::exception&) {
      return 1;
    }
  }

  static int release(void* self, void* address, std::size_t /*bytes*/, cudaStream_t /*stream*/) {
    auto& shared = *static_cast<SharedHandle*>(self);
    std::unique_lock lock(shared.mutex_);
    const auto entry = shared.held_.extract(address);
    lock.unlock();  // freeing waits for the GPU's work
    return 0;
  }

  std::unique_ptr<CudaDevice> device_;
  std::mutex mutex_;
  std::map<void*, Buffer> held_;
  nvjpegDevAllocatorV2_t device_allocator_{allocate<MemorySpace::kDevice>, release, this};
  nvjpegPinnedAllocatorV2_t pinned_allocator_{allocate<MemorySpace::kHost>, release, this};
  nvjpegHandle_t handle_ = nullptr;
};

}  // namespace

const NvjpegLibrary& NvjpegLibrary::get() {
  static const NvjpegLibrary library = load_nvjpeg();
  return library;
}

void check_nvjpeg(nvjpegStatus_t status, const char* action) {
  if (status == NVJPEG_STATUS_SUCCESS) return;
  if (status == NVJPEG_STATUS_ALLOCATOR_FAILURE) {
    throw OutOfMemory(fmt::format("nvJPEG could not {}: out of memory", action));
  }
  throw Error(fmt::format("nvJPEG could not {}: status {}", action, static_cast<int>(status)));
}

nvjpegHandle_t nvjpeg_handle(const GpuTraits& gpu) {
  static std::mutex mutex;
  // Never destroyed, since CUDA may have shut down by then.
  static auto& by_ordinal = *new std::map<int, SharedHandle>;
  const std::scoped_lock lock(mutex);
  return by_ordinal.try_emplace(gpu.ordinal, gpu).first->second.handle();
}

NvjpegAllocations::NvjpegAllocations(CudaDevice& device) : device_(device) {
  device.make_current();
  current_allocations = this;
}

NvjpegAllocations::~NvjpegAllocations() { current_allocations = nullptr; }

Buffer NvjpegAllocations::allocate(MemorySpace space, std::size_t bytes) {
  Buffer buffer = device_.allocate(space, bytes);
  (space == MemorySpace::kHost ? total_.host : total_.device) += bytes;
  return buffer;
}

}  // namespace framepipe::encode
