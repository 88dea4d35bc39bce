#pragma once

#include "kernels/common/plane_kernel.h"

namespace framepipe::kernels {

inline constexpr int kMaxBoxRadius = 255;

/// The rounded mean of a window of `2 * radius + 1` samples along each axis. A radius may be 0. At
/// 16 bits the largest window's sum needs 34 bits.
struct BoxSpec {
  PlaneTraits plane;
  int radius_x = 1;
  int radius_y = 1;
};

std::unique_ptr<PlaneKernel> make_cpu_kernel(const BoxSpec& spec);
std::unique_ptr<PlaneKernel> make_cuda_kernel(const BoxSpec& spec, CudaDevice& device);

}  // namespace framepipe::kernels
