#include "tests/harness/variant.h"

// clang-format off
#include "kernels/common/cpu/targets.h"
#include <hwy/targets.h>
// clang-format on

#include <algorithm>

#include "core/cpu_device.h"
#include "core/gpu_device.h"

namespace framepipe::test {

std::vector<Variant> gpu_variants() {
  constexpr std::size_t kKiB = 1024;
  return {{"cuda", Backend::kCuda},
          {"cuda_sm86", Backend::kCuda, 0, 86, 99 * kKiB},
          {"cuda_sm75", Backend::kCuda, 0, 75, 64 * kKiB}};
}

std::vector<Variant> resized_gpu_variants() {
  return {{.name = "cuda_small", .backend = Backend::kCuda, .multiprocessors = 7},
          {.name = "cuda_crowded", .backend = Backend::kCuda, .multiprocessors = 1000}};
}

std::vector<Variant> all_variants() {
  std::vector<Variant> variants;
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets())
    variants.push_back({std::string("cpu_") + hwy::TargetName(target), Backend::kCpu, target});
  for (const Variant& variant : gpu_variants()) variants.push_back(variant);
  return variants;
}

std::unique_ptr<Device> open_variant(const Variant& variant, int threads) {
  if (variant.backend == Backend::kCpu) {
    hwy::SetSupportedTargetsForTest(variant.highway_target);
    return open_cpu_device(threads);
  }
  GpuTraits gpu = find_gpu(0);
  if (variant.compute_capability != 0) {
    gpu.compute_capability = std::min(gpu.compute_capability, variant.compute_capability);
    gpu.shared_bytes_per_block =
        std::min(gpu.shared_bytes_per_block, variant.shared_bytes_per_block);
  }
  if (variant.multiprocessors != 0) gpu.multiprocessors = variant.multiprocessors;
  return open_cuda_device(gpu);
}

void release_variant() { hwy::SetSupportedTargetsForTest(0); }

}  // namespace framepipe::test
