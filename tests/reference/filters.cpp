#include "tests/reference/filters.h"

#include <cmath>
#include <numeric>

namespace framepipe::reference {
namespace {

/// Correlation with `side_x` by `side_y` weights. Beyond a kZero border lies `outside`.
Image correlated(const Image& input, const std::vector<double>& weights, int side_x,
                 kernels::Border border, double outside) {
  const int side_y = static_cast<int>(weights.size()) / side_x;
  const Image source = extended(input, side_x / 2, side_y / 2, border, outside);
  Image sums(input.width, input.height);
  for (int y = 0; y < sums.height; ++y) {
    double* row = &sums.at(0, y);
    for (int i = 0; i < side_x * side_y; ++i) {
      const double weight = weights[i];
      const double* samples = &source.at(i % side_x, y + i / side_x);
      for (int x = 0; x < sums.width; ++x) row[x] += weight * samples[x];
    }
  }
  return sums;
}

Image filtered(const Image& input, const kernels::SeparableTaps& taps,
               const kernels::PlaneTraits& plane) {
  const Image rows =
      correlated(input, taps.x, static_cast<int>(taps.x.size()), plane.border, plane.outside);
  const double outside_row = plane.outside * std::accumulate(taps.x.begin(), taps.x.end(), 0.0);
  return correlated(rows, taps.y, 1, plane.border, outside_row);
}

}  // namespace

std::vector<double> gaussian_weights(double sigma, double epsilon) {
  const int radius = static_cast<int>(std::ceil(sigma * std::sqrt(-2 * std::log(epsilon))));
  std::vector<double> weights;
  for (int i = -radius; i <= radius; ++i) weights.push_back(std::exp(-i * i / (2 * sigma * sigma)));
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= sum;
  return weights;
}

std::vector<Image> separable(const kernels::SeparableSpec& spec, const Image& input) {
  std::vector<Image> outputs;
  outputs.reserve(spec.filters.size());
  for (const kernels::SeparableTaps& taps : spec.filters)
    outputs.push_back(filtered(input, taps, spec.plane));

  if (spec.differences) {
    for (std::size_t level = 0; level + 1 < outputs.size(); ++level) {
      for (std::size_t i = 0; i < input.values.size(); ++i)
        outputs[level].values[i] = outputs[level + 1].values[i] - outputs[level].values[i];
    }
    outputs.pop_back();
    return outputs;
  }
  for (Image& output : outputs) {
    for (std::size_t i = 0; i < input.values.size(); ++i)
      output.values[i] =
          spec.filter_gain * output.values[i] + spec.input_gain * input.values[i] + spec.offset;
    output = saturated(std::move(output), spec.plane.max_value());
  }
  return outputs;
}

Image convolve(const kernels::ConvolveSpec& spec, const Image& input) {
  Image output = correlated(input, spec.weights, spec.width, spec.plane.border, spec.plane.outside);
  for (double& value : output.values) value = value / spec.divisor + spec.offset;
  return saturated(std::move(output), spec.plane.max_value());
}

Image box(const kernels::BoxSpec& spec, const Image& input) {
  const int side_x = 2 * spec.radius_x + 1;
  const int side_y = 2 * spec.radius_y + 1;
  const Image source =
      extended(input, spec.radius_x, spec.radius_y, spec.plane.border, spec.plane.outside);
  // Of all that lies above and to the left. Doubles hold these whole numbers exactly.
  Image totals(source.width + 1, source.height + 1);
  for (int y = 0; y < source.height; ++y) {
    for (int x = 0; x < source.width; ++x)
      totals.at(x + 1, y + 1) =
          source.at(x, y) + totals.at(x + 1, y) - totals.at(x, y) + totals.at(x, y + 1);
  }
  Image output(input.width, input.height);
  for (int y = 0; y < output.height; ++y) {
    for (int x = 0; x < output.width; ++x) {
      const double sum = totals.at(x + side_x, y + side_y) - totals.at(x, y + side_y) -
                         totals.at(x + side_x, y) + totals.at(x, y);
      output.at(x, y) = sum / (side_x * side_y);
    }
  }
  return output;
}

}  // namespace framepipe::reference
