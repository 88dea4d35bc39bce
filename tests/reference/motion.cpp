#include "tests/reference/motion.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "tests/reference/wavelets.h"

namespace framepipe::reference {
namespace {

std::array<double, 6> lanczos_weights(double position) {
  std::array<double, 6> weights{};
  double sum = 0;
  for (int i = 0; i < 6; ++i) {
    const double angle = std::numbers::pi * (std::floor(position) + i - 2 - position);
    sum += weights[i] =
        angle == 0 ? 1 : 3 * std::sin(angle) * std::sin(angle / 3) / (angle * angle);
  }
  for (double& weight : weights) weight /= sum;
  return weights;
}

double bilinear_at(const Image& image, double x, double y) {
  const auto left = static_cast<int>(std::floor(x));
  const auto top = static_cast<int>(std::floor(y));
  const auto along = [&](int row) {
    return std::lerp(nearest(image, left, row), nearest(image, left + 1, row), x - left);
  };
  return std::lerp(along(top), along(top + 1), y - top);
}

}  // namespace

double interpolated(const Image& image, double x, double y) {
  const std::array<double, 6> across = lanczos_weights(x);
  const std::array<double, 6> down = lanczos_weights(y);
  const int left = static_cast<int>(std::floor(x)) - 2;
  const int top = static_cast<int>(std::floor(y)) - 2;
  double sum = 0;
  for (int i = 0; i < 36; ++i)
    sum += across[i % 6] * down[i / 6] * nearest(image, left + i % 6, top + i / 6);
  return sum;
}

Image merged(const kernels::DenoiseSpec& spec, const Image& own,
             const std::vector<Neighbour>& neighbours) {
  const double expected_error = spec.strength * 2 * *spec.sigma * *spec.sigma;
  const auto weight = [&](double error, double trusted, double refused) {
    return std::clamp((refused - error / expected_error) / (refused - trusted), 0.0, 1.0);
  };
  Image sums = own;
  Image weights(own.width, own.height, 1);
  for (const Neighbour& neighbour : neighbours) {
    const Image moved =
        generate(round_up(own.width, 4), round_up(own.height, 4), [&](int x, int y) {
          const std::complex<double> vector = neighbour.vector_at(x, y);
          return interpolated(neighbour.image, x + vector.real(), y + vector.imag());
        });
    const Image errors = generate(moved.width / 4, moved.height / 4, [&](int column, int row) {
      double sum = 0;
      for (int i = 0; i < 16; ++i) {
        const int x = 4 * column + i % 4;
        const int y = 4 * row + i / 4;
        sum += std::pow(moved.at(x, y) - nearest(own, x, y), 2);
      }
      return sum / 16;
    });
    const Image aligned = rounded(saturated(moved, spec.plane.max_value()));
    for (int y = 0; y < own.height; ++y) {
      for (int x = 0; x < own.width; ++x) {
        const double share = weight(bilinear_at(errors, (x - 1.5) / 4, (y - 1.5) / 4), 2, 5) *
                             weight(std::pow(aligned.at(x, y) - own.at(x, y), 2), 9, 20);
        sums.at(x, y) += share * aligned.at(x, y);
        weights.at(x, y) += share;
      }
    }
  }
  kernels::DenoiseSpec rest = spec;
  rest.sigma = *spec.sigma / std::sqrt(neighbours.size() + 1.0);
  return denoise(rest, rounded(generate(own.width, own.height, [&](int x, int y) {
                   return sums.at(x, y) / weights.at(x, y);
                 })));
}

}  // namespace framepipe::reference
