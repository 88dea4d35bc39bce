#include "tests/reference/light.h"

#include <algorithm>
#include <cmath>

namespace framepipe::reference {
namespace {

constexpr int kSrgbTransfer = 13;

double hlg_scene_light(double signal) {
  return signal <= 0.5 ? signal * signal / 3
                       : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
}

double weighted(const Color& weights, const Color& color) {
  return weights[0] * color[0] + weights[1] * color[1] + weights[2] * color[2];
}

double rolled_off(double value, double knee) {
  if (value <= knee) return value;
  const double past = (value - knee) / (1 - knee);
  return knee + (1 - knee) * past / (1 + past);
}

}  // namespace

double to_light(int transfer, double signal) {
  if (transfer == ColorTags::kPqTransfer) {
    const double root = std::pow(signal, 1 / 78.84375);
    const double ratio = std::max(root - 0.8359375, 0.0) / (18.8515625 - 18.6875 * root);
    return std::pow(ratio, 1 / 0.1593017578125) * 10000 / 203;
  }
  if (transfer == ColorTags::kHlgTransfer) return hlg_scene_light(signal) / hlg_scene_light(0.75);
  if (transfer == kSrgbTransfer)
    return signal <= 0.04045 ? signal / 12.92 : std::pow((signal + 0.055) / 1.055, 2.4);
  return transfer == ColorTags::kLinearTransfer ? signal : std::pow(signal, 2.4);
}

double to_signal(int transfer, double light) {
  double signal = 0;
  for (int bit = 1; bit <= 24; ++bit) {
    const double higher = signal + std::ldexp(1, -bit);
    if (to_light(transfer, higher) <= light) signal = higher;
  }
  return signal;
}

Color bt709_from_bt2020(const Color& light) {
  return {weighted({1.6604910, -0.5876411, -0.0728499}, light),
          weighted({-0.1245505, 1.1328999, -0.0083494}, light),
          weighted({-0.0181508, -0.1005789, 1.1187297}, light)};
}

Color bt2020_from_bt709(const Color& light) {
  return {weighted({0.6274039, 0.3292830, 0.0433131}, light),
          weighted({0.0690973, 0.9195404, 0.0113623}, light),
          weighted({0.0163914, 0.0880133, 0.8955953}, light)};
}

Color tonemapped(Color rgb, int transfer, double white_nits) {
  for (double& value : rgb) value = to_light(transfer, std::clamp(value, 0.0, 1.0));
  double scale = 0.7 * 203 / white_nits;
  if (transfer == ColorTags::kHlgTransfer)
    scale *= std::pow(weighted({0.2627, 0.6780, 0.0593}, rgb), 0.2);
  for (double& value : rgb) value *= scale;

  Color light = bt709_from_bt2020(rgb);
  const double grey = weighted({0.2126, 0.7152, 0.0722}, light);
  if (grey <= 0) return {};
  if (const double purity = 1 - std::ranges::min(light) / grey; purity > 0.96) {
    for (double& value : light) value = std::lerp(grey, value, rolled_off(purity, 0.96) / purity);
  }
  const double brightest = std::ranges::max(light);
  const double gain = rolled_off(brightest, 0.4) / brightest;
  for (double& value : light)
    value = std::pow(gain * std::lerp(value, brightest, std::pow(1 - gain, 6)), 1 / 2.4);
  return light;
}

Color adjusted(Color rgb, const FrameFormat& format, const Adjustment& adjustment) {
  const int transfer = format.color.transfer;
  const double grey = to_signal(transfer, 0.18);
  const double contrast = adjustment.contrast;
  for (int c = 0; c < 3; ++c) {
    const double within = std::clamp(rgb[c], 0.0, 1.0);
    const double light = to_light(transfer, within);
    const double peak = to_light(transfer, 1);
    const double t = std::max(4 * light / peak - 3, 0.0);
    const double kept = std::max(1 - adjustment.balance[c], 0.0) * t * t * (3 - 2 * t) * peak;
    double signal =
        to_signal(transfer, adjustment.exposure * (adjustment.balance[c] * light + kept));
    if (contrast <= 1) {
      signal = std::lerp(grey, signal, contrast);
    } else if (signal < grey) {
      signal = grey * std::pow(signal / grey, contrast);
    } else {
      signal = 1 - (1 - grey) * std::pow((1 - signal) / (1 - grey), contrast);
    }
    rgb[c] += signal - within;
  }
  const double luma = luma_of(format, rgb);
  for (double& value : rgb) value = std::lerp(luma, value, adjustment.saturation);
  return rgb;
}

}  // namespace framepipe::reference
