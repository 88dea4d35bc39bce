#include "tests/reference/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace framepipe::reference {

std::string describe_mismatch(const Image& got, const Image& expected, double tolerance) {
  if (got.width != expected.width || got.height != expected.height)
    return fmt::format("got {}x{}, expected {}x{}", got.width, got.height, expected.width,
                       expected.height);

  constexpr int kListed = 4;
  const auto describe = [&](int x, int y) {
    return fmt::format("({}, {}) got {:.8g}, expected {:.8g}", x, y, got.at(x, y),
                       expected.at(x, y));
  };
  int count = 0;
  int left = got.width;
  int right = 0;
  int top = got.height;
  int bottom = 0;
  double worst_error = 0;
  std::string first;
  std::string worst;
  for (int y = 0; y < got.height; ++y) {
    for (int x = 0; x < got.width; ++x) {
      const double error = std::abs(got.at(x, y) - expected.at(x, y));
      if (error <= tolerance) continue;  // false for NaN too
      if (++count <= kListed) first += "\n    " + describe(x, y);
      if (error > worst_error || worst.empty()) {
        worst_error = error;
        worst = describe(x, y);
      }
      left = std::min(left, x);
      right = std::max(right, x);
      top = std::min(top, y);
      bottom = y;
    }
  }
  if (count == 0) return {};
  return fmt::format(
      "{} of {} values are more than {:g} off, in x {}..{}, y {}..{}{}\n    worst: {}", count,
      got.values.size(), tolerance, left, right, top, bottom, first, worst);
}

double mean_error(const Image& got, const Image& expected) {
  double sum = 0;
  for (std::size_t i = 0; i < got.values.size(); ++i) sum += got.values[i] - expected.values[i];
  return sum / static_cast<double>(got.values.size());
}

double root_mean_square_error(const Image& got, const Image& expected) {
  double sum = 0;
  for (std::size_t i = 0; i < got.values.size(); ++i)
    sum += std::pow(got.values[i] - expected.values[i], 2);
  return std::sqrt(sum / static_cast<double>(got.values.size()));
}

}  // namespace framepipe::reference
