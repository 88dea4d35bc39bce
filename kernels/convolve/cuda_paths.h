#pragma once

#include <cmath>

#include "kernels/common/weights.h"
#include "kernels/convolve/convolve.h"

namespace framepipe::kernels::cuda {

/// The most that a partial sum can reach, in code values of the output. Its rounding errors grow
/// with this.
inline double largest_sum(const ConvolveSpec& spec) {
  return sum_of_magnitudes(spec.weights) / std::abs(spec.divisor) * spec.plane.max_value();
}

/// True if a float's rounding errors would show in the result.
inline bool needs_doubles(const ConvolveSpec& spec) { return largest_sum(spec) > 0x1p20; }

/// The fallback where the tensor cores do not serve. It takes any kernel, depth and device.
std::unique_ptr<PlaneKernel> make_direct_convolution(const ConvolveSpec& spec, CudaDevice& device);

}  // namespace framepipe::kernels::cuda
