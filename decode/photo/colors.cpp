#include "decode/photo/colors.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace framepipe::decode {

std::array<double, 3> srgb_of_lab(double lightness, double a, double b) {
  const auto expand = [](double root) {
    constexpr double kKnee = 6.0 / 29;
    return root > kKnee ? root * root * root : 3 * kKnee * kKnee * (root - 4.0 / 29);
  };
  const double root_of_y = (lightness + 16) / 116;
  const std::array xyz{0.96422 * expand(root_of_y + a / 500), expand(root_of_y),
                       0.82521 * expand(root_of_y - b / 200)};

  // To linear sRGB, whose white is D65, by Bradford's adaptation.
  constexpr std::array<std::array<double, 3>, 3> kFromXyz{{{3.1338561, -1.6168667, -0.4906146},
                                                           {-0.9787684, 1.9161415, 0.0334540},
                                                           {0.0719453, -0.2289914, 1.4052427}}};
  std::array<double, 3> rgb{};
  std::transform(kFromXyz.begin(), kFromXyz.end(), rgb.begin(), [&](const auto& row) {
    const double linear =
        std::clamp(std::inner_product(row.begin(), row.end(), xyz.begin(), 0.0), 0.0, 1.0);
    return linear <= 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055;
  });
  return rgb;
}

}  // namespace framepipe::decode
