#include <cmath>

#include "kernels/common/planes.h"
#include "kernels/common/weights.h"
#include "kernels/separable/separable.h"

namespace framepipe::kernels {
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

SeparableTaps gaussian_taps(double sigma, double epsilon, const FrameFormat& format, int plane) {
  return {gaussian_weights(sigma / (1 << shift_x_of(format, plane)), epsilon),
          gaussian_weights(sigma / (1 << shift_y_of(format, plane)), epsilon)};
}

}  // namespace framepipe::kernels
