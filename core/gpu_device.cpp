#include "core/gpu_device.h"

#include <fmt/core.h>

#include "framepipe/error.h"

namespace framepipe {

GpuTraits find_gpu(int ordinal) {
  constexpr int kOldestCapability = 75;
  const std::vector<GpuTraits> gpus = list_gpus();
  if (ordinal < 0 || ordinal >= std::ssize(gpus)) {
    throw Error(fmt::format("there is no GPU {}: this machine has {}, counted from 0", ordinal,
                            gpus.size()));
  }
  const GpuTraits& gpu = gpus[ordinal];
  if (gpu.compute_capability < kOldestCapability) {
    throw Error(fmt::format("GPU {} ({}) is sm_{}, and framepipe needs sm_{} or later", ordinal,
                            gpu.name, gpu.compute_capability, kOldestCapability));
  }
  return gpu;
}

#if !FRAMEPIPE_WITH_CUDA
constexpr const char* kBuiltWithoutCuda = "this framepipe was built without CUDA";

std::vector<GpuTraits> list_gpus() { throw Error(kBuiltWithoutCuda); }

std::unique_ptr<CudaDevice> open_cuda_device(const GpuTraits& /*gpu*/, std::size_t /*max_memory*/) {
  throw Error(kBuiltWithoutCuda);
}
#endif

}  // namespace framepipe
