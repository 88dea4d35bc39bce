#include "kernels/gaussian/gaussian.h"

#include <cmath>

#include "kernels/planes.h"
#include "kernels/weights.h"

namespace framepipe {
namespace {

std::vector<double> gaussian_weights(double sigma, double epsilon) {
  if (sigma == 0) return {1};
  const int radius = static_cast<int>(std::ceil(sigma * std::sqrt(-2 * std::log(epsilon))));
  std::vector<double> weights;
  for (int i = -radius; i <= radius; ++i) weights.push_back(std::exp(-i * i / (2 * sigma * sigma)));
  const double sum = sum_of(weights);
  for (double& weight : weights) weight /= sum;
  return weights;
}

}  // namespace

Parameter sigma_parameter() {
  return {.name = "sigma",
          .default_value = 1.6,
          .min = kMinSigma,
          .max = kMaxSigma,
          .unit = "pixels",
          .help = "standard deviation of the blur"};
}

Parameter epsilon_parameter() {
  return {.name = "epsilon",
          .default_value = kDefaultEpsilon,
          .min = 1e-12,
          .max = 0.99,
          .help = "the blur ends where its weights fall to this share of the middle one"};
}

SeparableTaps gaussian_taps(double sigma, double epsilon, const FrameFormat& format, int plane) {
  return {gaussian_weights(sigma / (1 << shift_x_of(format, plane)), epsilon),
          gaussian_weights(sigma / (1 << shift_y_of(format, plane)), epsilon)};
}

}  // namespace framepipe
