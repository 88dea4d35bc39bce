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
};

std::vector<Variant> gpu_variants();
std::vector<Variant> all_variants();

/// A CPU variant also holds the whole process to its instruction set, until `release_variant`.
std::unique_ptr<Device> open_variant(const Variant& variant, int threads);
void release_variant();

}  // namespace framepipe::test
