#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/device.h"

namespace framepipe::test {

/// One body of code that a kernel can run as: a vector instruction set, or a GPU generation's path.
struct Variant {
  std::string name;  ///< starts with `cpu` or `cuda`
  Backend backend = Backend::kCpu;
  std::int64_t highway_target = 0;
  int compute_capability = 0;  ///< the most that the GPU admits to; 0 leaves it as it is
  std::size_t shared_bytes_per_block = 0;
  int multiprocessors = 0;  ///< that the GPU claims to have; 0 leaves it as it is
};

std::vector<Variant> gpu_variants();
std::vector<Variant> all_variants();

/// For kernels that share out their work by the GPU's size. One has so few multiprocessors that
/// small frames give long shares. One claims far more than it has, so most blocks cannot start at
/// first, as when other kernels crowd them out.
std::vector<Variant> resized_gpu_variants();

/// A CPU variant also holds the whole process to its instruction set, until `release_variant`.
std::unique_ptr<Device> open_variant(const Variant& variant, int threads);
void release_variant();

}  // namespace framepipe::test
