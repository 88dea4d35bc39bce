#include "tests/reference/motion.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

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

double between_cells(const Image& image, int column, int line) {
  const double x = (column - 1.5) / 4;
  const double y = (line - 1.5) / 4;
  const auto left = static_cast<int>(std::floor(x));
  const auto top = static_cast<int>(std::floor(y));
  const auto along = [&](int row) {
    return std::lerp(nearest(image, left, row), nearest(image, left + 1, row), x - left);
  };
  return std::lerp(along(top), along(top + 1), y - top);
}

/// Over each cell of 4x4.
Image mean_squares(const Image& image) {
  return generate(image.width / 4, image.height / 4, [&](int column, int row) {
    double sum = 0;
    for (int i = 0; i < 16; ++i) sum += std::pow(image.at(4 * column + i % 4, 4 * row + i / 4), 2);
    return sum / 16;
  });
}

Image wiener_filtered(const Image& image, double noise_variance) {
  constexpr double kTaps[2][3] = {{0.25, 0.5, 0.25}, {-0.25, 0.5, -0.25}};
  Image result = image;
  for (int band = 1; band < 4; ++band) {
    const Image detail =
        generate(round_up(image.width, 4), round_up(image.height, 4), [&](int x, int y) {
          double sum = 0;
          for (int i = 0; i < 9; ++i)
            sum += kTaps[band % 2][i % 3] * kTaps[band / 2][i / 3] *
                   nearest(image, x + i % 3 - 1, y + i / 3 - 1);
          return sum;
        });
    Image noise_shares = mean_squares(detail);
    for (double& value : noise_shares.values)
      value = std::min(1.9 * 9 / 64 * noise_variance / value, 1.0);
    for (int y = 0; y < image.height; ++y) {
      for (int x = 0; x < image.width; ++x)
        result.at(x, y) -= between_cells(noise_shares, x, y) * detail.at(x, y);
    }
  }
  return result;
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

Image merged(const kernels::TemporalSpec& spec, int max_value, const Image& own,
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
    const Image errors = mean_squares(generate(moved.width, moved.height, [&](int x, int y) {
      return moved.at(x, y) - nearest(own, x, y);
    }));
    const Image aligned = rounded(saturated(moved, max_value));
    for (int y = 0; y < own.height; ++y) {
      for (int x = 0; x < own.width; ++x) {
        const double share = weight(between_cells(errors, x, y), 2, 5) *
                             weight(std::pow(aligned.at(x, y) - own.at(x, y), 2), 9, 20);
        sums.at(x, y) += share * aligned.at(x, y);
        weights.at(x, y) += share;
      }
    }
  }
  const Image means = generate(own.width, own.height,
                               [&](int x, int y) { return sums.at(x, y) / weights.at(x, y); });
  return saturated(wiener_filtered(rounded(means), expected_error / 2 / (neighbours.size() + 1.0)),
                   max_value);
}

}  // namespace framepipe::reference
