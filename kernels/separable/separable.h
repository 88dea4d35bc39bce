#pragma once

#include <vector>

#include "kernels/common/plane_kernel.h"

namespace framepipe::kernels {

/// Weights along each axis, for correlation. Each list has an odd length and its centre in the
/// middle.
struct SeparableTaps {
  std::vector<double> x;
  std::vector<double> y;
};

/// One or more separable filters of a plane, all computed from one read of it.
struct SeparableSpec {
  PlaneTraits plane;
  std::vector<SeparableTaps> filters;

  /// Output i is `filter_gain * filtered[i] + input_gain * input + offset`, rounded and saturated.
  double filter_gain = 1;
  double input_gain = 0;
  double offset = 0;

  /// Output i is instead `filtered[i + 1] - filtered[i]`, as floats: one fewer than the filters.
  bool differences = false;
};

std::unique_ptr<PlaneKernel> make_cpu_kernel(const SeparableSpec& spec);
std::unique_ptr<PlaneKernel> make_cuda_kernel(const SeparableSpec& spec, CudaDevice& device);

/// The weights of a blur by `sigma` luma samples on one plane, out to where they fall to `epsilon`
/// of the middle one. A sigma of 0 copies.
SeparableTaps gaussian_taps(double sigma, double epsilon, const FrameFormat& format, int plane);

}  // namespace framepipe::kernels
