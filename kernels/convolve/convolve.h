#pragma once

#include <vector>

#include "kernels/common/plane_kernel.h"

namespace framepipe::kernels {

inline constexpr int kMaxKernelSide = 31;

/// One correlation with a kernel that is not separable: the output is
/// `sum(weight * sample) / divisor + offset`, rounded and saturated.
struct ConvolveSpec {
  PlaneTraits plane;
  int width = 1;  ///< of the kernel; odd
  int height = 1;
  std::vector<double> weights;  ///< row after row, as the user gave them: often small whole numbers
  double divisor = 1;
  double offset = 0;
};

std::unique_ptr<PlaneKernel> make_cpu_kernel(const ConvolveSpec& spec);
std::unique_ptr<PlaneKernel> make_cuda_kernel(const ConvolveSpec& spec, CudaDevice& device);

}  // namespace framepipe::kernels
