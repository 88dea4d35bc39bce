#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "kernels/dwt/dwt.h"

namespace framepipe::kernels {

/// What one level of the 9/7 transform does to the deviation of white noise.
struct NoiseGain {
  float straight = 1;  ///< in the two bands that are high along one axis
  float diagonal = 1;
};

/// The 9/7 transform, a BayesShrink soft threshold on each detail band, and the inverse.
struct DenoiseSpec {
  PlaneTraits plane;
  std::vector<NoiseGain> gains;  ///< one for each level, finest first
  float strength = 1;
  /// The noise's deviation in code values. If empty, it is estimated for each frame of the plane by
  /// `noise_from_median`, and is 0 for a plane with no diagonal band.
  std::optional<float> sigma;

  DwtSpec transform() const { return {plane, static_cast<int>(gains.size()), Wavelet::kCdf97}; }
};

/// Estimates the noise's deviation from the median magnitude of the finest diagonal band. The
/// median of an even count is the upper of the middle two.
FRAMEPIPE_HD inline float noise_from_median(float median, float diagonal_gain) {
  return median / (0.67449F * diagonal_gain);
}

/// The soft threshold for a band whose coefficients have the mean square `energy`.
FRAMEPIPE_HD inline float shrink_threshold(float noise, float energy, float gain, float strength) {
  constexpr float kTiny = 1e-12F;
  const float signal_variance = energy / (gain * gain) - noise * noise;
  return strength * gain * noise * noise / std::sqrt(std::fmax(signal_variance, kTiny));
}

std::unique_ptr<PlaneKernel> make_cpu_kernel(const DenoiseSpec& spec);
std::unique_ptr<PlaneKernel> make_cuda_kernel(const DenoiseSpec& spec, CudaDevice& device);

/// The gain of each of `levels` levels of the 9/7 transform, finest first.
std::vector<NoiseGain> cdf97_noise_gains(int levels);

}  // namespace framepipe::kernels
