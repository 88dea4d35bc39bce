#include "tests/stages/landscape.h"

#include <cmath>
#include <cstdint>
#include <numeric>

#include "tests/reference/compare.h"
#include "tests/reference/light.h"

namespace framepipe::test {
namespace {

/// From 0 to 1, and the same over squares of `side`.
double patch_noise(int seed, int x, int y, int side) {
  std::uint32_t bits = (x / side) * 0x9E3779B1U + (y / side) * 0x85EBCA77U + seed * 0xC2B2AE3DU;
  bits = (bits ^ bits >> 15U) * 0x2C1B3C6DU;
  bits = (bits ^ bits >> 12U) * 0x297A2D39U;
  return (bits >> 8U) / 16777216.0;
}

}  // namespace

View clear_ground(int seed) {
  return [seed](int x, int y) {
    Color color =
        patch_noise(seed, x, y, 24) < 0.35 ? Color{0.92, 0.92, 0.92} : Color{0.42, 0.6, 0.25};
    const bool is_shadow = patch_noise(seed + 100, x, y, 4) < 0.12;
    const double light = is_shadow ? 0.12 : 0.65 + 0.35 * patch_noise(seed + 200, x, y, 2);
    for (double& value : color) value *= light;
    return color;
  };
}

View scaled_view(const View& view, Color gains) {
  return [=](int x, int y) {
    const Color color = view(x, y);
    return Color{color[0] * gains[0], color[1] * gains[1], color[2] * gains[2]};
  };
}

View veiled(const View& view, Color airlight, const std::function<double(int x, int y)>& share) {
  return [=](int x, int y) {
    Color color = view(x, y);
    for (int c = 0; c < 3; ++c) color[c] = std::lerp(color[c], airlight[c], share(x, y));
    return color;
  };
}

View in_hdr(const View& view, int transfer) {
  // The reference inverts a transfer slowly, so it is asked once for each of a few signals.
  constexpr int kSteps = 256;
  const double gamma = transfer == ColorTags::kHlgTransfer ? 2 : 2.4;
  const Image signals = reference::generate(kSteps + 1, 1, [&](int x, int /*y*/) {
    return reference::to_signal(transfer, std::pow(1.0 * x / kSteps, gamma));
  });
  return [=](int x, int y) {
    Color color = view(x, y);
    for (double& value : color) value = std::pow(value, gamma);
    color = reference::bt2020_from_bt709(color);
    for (double& value : color) {
      value = std::pow(value, 1 / gamma);
      const auto step = static_cast<int>(value * kSteps);
      value = std::lerp(signals.at(step, 0), nearest(signals, step + 1, 0), value * kSteps - step);
    }
    return color;
  };
}

Picture photograph(const View& view, const FrameFormat& format) {
  Picture picture;
  for (int plane = 0; plane < format.plane_count(); ++plane)
    picture.emplace_back(format.plane_shape(plane).width, format.plane_shape(plane).height);
  picture = reference::map_colors(picture, format, format,
                                  [&](int x, int y, Color /*rgb*/) { return view(x, y); });
  for (Image& image : picture) image = rounded(image);
  return picture;
}

Clip clip_of(const View& view, const FrameFormat& format) {
  Clip clip{format};
  clip.append(photograph(view, format));
  return clip;
}

Picture last_rgb(const Clip& clip) {
  Picture rgb(3, Image(clip.format.width, clip.format.height));
  reference::map_colors(clip.frames.back(), clip.format, clip.format,
                        [&](int x, int y, Color color) {
                          for (int c = 0; c < 3; ++c) rgb[c].at(x, y) = color[c];
                          return color;
                        });
  return rgb;
}

double rgb_psnr(const Clip& a, const Clip& b) {
  const Picture first = last_rgb(a);
  const Picture second = last_rgb(b);
  double squares = 0;
  for (int c = 0; c < 3; ++c) squares += std::pow(root_mean_square_error(first[c], second[c]), 2);
  return -10 * std::log10(squares / 3);
}

double mean_of(const Image& image) {
  return std::reduce(image.values.begin(), image.values.end()) / (image.width * image.height);
}

}  // namespace framepipe::test
