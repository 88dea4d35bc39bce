#pragma once

#include "kernels/common/plane_kernel.h"

namespace framepipe::kernels {

/// Enough to bring the largest frame down to one sample.
inline constexpr int kMaxWaveletLevels = 14;

/// JPEG 2000's irreversible filter bank as lifting steps, on odd, even, odd and even samples in
/// turn. Low-pass samples are then divided by kScale, and high-pass ones multiplied by it.
namespace cdf97 {
inline constexpr float kAlpha = -1.586134342F;
inline constexpr float kBeta = -0.05298011854F;
inline constexpr float kGamma = 0.8829110762F;
inline constexpr float kDelta = 0.4435068522F;
inline constexpr float kScale = 1.230174104914F;
}  // namespace cdf97

/// The size of the low band after `levels`.
FRAMEPIPE_HD inline PlaneShape low_band(PlaneShape plane, int levels) {
  return {ceil_div(plane.width, 1 << levels), ceil_div(plane.height, 1 << levels),
          SampleType::kF32};
}

/// Samples to float coefficients in quadrant layout. An axis of length 1 is left as it is.
struct DwtSpec {
  PlaneTraits plane;
  int levels = 3;
  Wavelet wavelet = Wavelet::kCdf97;
};

/// The coefficients of `forward` back to rounded, saturated samples.
struct InverseDwtSpec {
  DwtSpec forward;
};

std::unique_ptr<PlaneKernel> make_cpu_kernel(const DwtSpec& spec);
std::unique_ptr<PlaneKernel> make_cuda_kernel(const DwtSpec& spec, CudaDevice& device);
std::unique_ptr<PlaneKernel> make_cpu_kernel(const InverseDwtSpec& spec);
std::unique_ptr<PlaneKernel> make_cuda_kernel(const InverseDwtSpec& spec, CudaDevice& device);

}  // namespace framepipe::kernels
