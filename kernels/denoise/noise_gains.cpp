#include "kernels/denoise/denoise.h"

#include <array>
#include <cmath>
#include <numeric>

#include "kernels/dwt/dwt.h"

namespace framepipe::kernels {
namespace {

/// The weights that one band's sample gives to the nine inputs around it.
using BandFilter = std::array<double, 9>;

/// One lifting step: adds to `band` its two neighbours, which are of the other band.
void lift_band(BandFilter& band, double weight, const BandFilter& other) {
  for (std::size_t i = 1; i + 1 < other.size(); ++i) {
    band[i - 1] += weight * other[i];
    band[i + 1] += weight * other[i];
  }
}

/// The response of `filter` to a signal that is `response` sampled every `spacing` inputs.
std::vector<double> cascade(const std::vector<double>& response, const BandFilter& filter,
                            double scale, std::size_t spacing) {
  std::vector<double> result(response.size() + (filter.size() - 1) * spacing);
  for (std::size_t tap = 0; tap < filter.size(); ++tap) {
    for (std::size_t i = 0; i < response.size(); ++i)
      result[i + tap * spacing] += scale * filter[tap] * response[i];
  }
  return result;
}

double white_noise_gain(const std::vector<double>& response) {
  return std::sqrt(std::inner_product(response.begin(), response.end(), response.begin(), 0.0));
}

}  // namespace

std::vector<NoiseGain> cdf97_noise_gains(int levels) {
  BandFilter low{0, 0, 0, 0, 1};
  BandFilter high = low;
  lift_band(high, cdf97::kAlpha, low);
  lift_band(low, cdf97::kBeta, high);
  lift_band(high, cdf97::kGamma, low);
  lift_band(low, cdf97::kDelta, high);

  std::vector<NoiseGain> gains;
  std::vector<double> low_response{1};
  for (int level = 0; level < levels; ++level) {
    const std::size_t spacing = std::size_t{1} << level;
    const double high_gain = white_noise_gain(cascade(low_response, high, cdf97::kScale, spacing));
    low_response = cascade(low_response, low, 1.0 / cdf97::kScale, spacing);
    gains.push_back({static_cast<float>(white_noise_gain(low_response) * high_gain),
                     static_cast<float>(high_gain * high_gain)});
  }
  return gains;
}

}  // namespace framepipe::kernels
