#include "kernels/convert/light.h"

#include <algorithm>
#include <array>

namespace framepipe::kernels {
namespace {

/// CIE 1931's x and y of red, green and blue. White is D65 in all of them.
struct Primaries {
  int tag;
  std::array<double, 3> x;
  std::array<double, 3> y;
};

constexpr std::array<Primaries, 5> kPrimaries{{
    {ColorTags::kBt709, {0.640, 0.300, 0.150}, {0.330, 0.600, 0.060}},
    {ColorTags::kBt2020, {0.708, 0.170, 0.131}, {0.292, 0.797, 0.046}},
    {5, {0.640, 0.290, 0.150}, {0.330, 0.600, 0.060}},  // BT.470 B and G
    {ColorTags::kBt601, {0.630, 0.310, 0.155}, {0.340, 0.595, 0.070}},
    {12, {0.680, 0.265, 0.150}, {0.320, 0.690, 0.060}},  // Display P3
}};

const Primaries& primaries_of(const ColorTags& tags) {
  const auto* found = std::ranges::find(kPrimaries, tags.primaries, &Primaries::tag);
  return found != kPrimaries.end() ? *found : kPrimaries[tags.is_hdr() ? 1 : 0];
}

std::array<double, 3> xyz_of(double x, double y) { return {x / y, 1, (1 - x - y) / y}; }

}  // namespace

ColorMap xyz_from_rgb(const ColorTags& tags) {
  const Primaries& primaries = primaries_of(tags);
  ColorMap map;
  for (int channel = 0; channel < 3; ++channel) {
    const std::array<double, 3> xyz = xyz_of(primaries.x[channel], primaries.y[channel]);
    for (int row = 0; row < 3; ++row) map.rows[row][channel] = xyz[row];
  }
  return map.after(ColorMap::scaling(map.inverse().apply(xyz_of(0.3127, 0.3290))));
}

ColorMap bt709_from_rgb(const ColorTags& tags) {
  return xyz_from_rgb({.primaries = ColorTags::kBt709}).inverse().after(xyz_from_rgb(tags));
}

std::array<double, 3> black_body_color(double kelvin, const ColorTags& tags) {
  // Krystek's fit of the Planckian locus (1985), in CIE 1960's u and v.
  const double t = kelvin;
  const double u = (0.860117757 + 1.54118254e-4 * t + 1.28641212e-7 * t * t) /
                   (1 + 8.42420235e-4 * t + 7.08145163e-7 * t * t);
  // NOLINTNEXTLINE(modernize-use-std-numbers): it is near 1 / pi by chance.
  const double v = (0.317398726 + 4.22806245e-5 * t + 4.20481691e-8 * t * t) /
                   (1 - 2.89741816e-5 * t + 1.61456053e-7 * t * t);
  const double sum = 2 * u - 8 * v + 4;
  return xyz_from_rgb(tags).inverse().apply(xyz_of(3 * u / sum, 2 * v / sum));
}

}  // namespace framepipe::kernels
