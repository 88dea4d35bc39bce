#include "tests/stages/expected.h"

#include <algorithm>
#include <cmath>

namespace framepipe::test::expected {
namespace {

/// Where a plane's samples lie along one axis, in luma samples.
struct Grid {
  int step = 1;
  double first = 0;
};

Grid grid_of(const FrameFormat& format, int plane, bool horizontal) {
  if (!format.is_chroma(plane)) return {};
  const int step = 1 << (horizontal ? format.chroma_shift_x : format.chroma_shift_y);
  const int location = format.color.chroma_location;
  const bool is_cosited = step == 2 && (location == 3 || (horizontal && location == 1));
  return {step, is_cosited ? 0 : (step - 1) / 2.0};
}

/// Each output along an axis as the mean of the inputs, weighted by `weight(output, input)`.
Image weighted(const Image& image, bool horizontal, int outputs,
               const std::function<double(int, int)>& weight) {
  const int inputs = horizontal ? image.width : image.height;
  Image result(horizontal ? outputs : image.width, horizontal ? image.height : outputs);
  for (int output = 0; output < outputs; ++output) {
    std::vector<std::pair<int, double>> terms;
    double total = 0;
    for (int input = -12 * inputs; input <= 12 * inputs; ++input) {
      if (const double share = weight(output, input); share != 0) {
        terms.emplace_back(input, share);
        total += share;
      }
    }
    for (int line = 0; line < (horizontal ? image.height : image.width); ++line) {
      double& sum = horizontal ? result.at(output, line) : result.at(line, output);
      for (const auto& term : terms) {
        sum += term.second / total *
               (horizontal ? nearest(image, term.first, line) : nearest(image, line, term.first));
      }
    }
  }
  return result;
}

Image regridded(Image image, const FrameFormat& from, int source, const FrameFormat& to,
                int target) {
  for (const bool horizontal : {true, false}) {
    const Grid old_grid = grid_of(from, source, horizontal);
    const Grid grid = grid_of(to, target, horizontal);
    if (old_grid.step == grid.step) continue;
    // Between two subsampled grids, the coarser one alone says where its samples lie.
    const Grid coarse = old_grid.step > grid.step ? old_grid : grid;
    const double ratio = 1.0 * coarse.step / std::min(old_grid.step, grid.step);
    const double first = coarse.first == 0 ? 0 : (ratio - 1) / 2;
    const PlaneShape shape = to.plane_shape(target);
    image =
        weighted(image, horizontal, horizontal ? shape.width : shape.height, [&](int out, int in) {
          if (old_grid.step > grid.step)
            return std::max(0.0, 1 - std::abs((out - first) / ratio - in));
          return std::clamp((ratio + 1) / 2 - std::abs(out * ratio + first - in), 0.0, 1.0);
        });
  }
  return image;
}

/// The weights of red and blue in luma.
std::pair<double, double> luma_weights(const FrameFormat& format) {
  const int matrix = format.color.matrix;
  const bool guesses_hd = matrix == 2 && (format.width >= 1280 || format.height > 576);
  if (format.model == ColorModel::kGray || matrix == 1 || guesses_hd) return {0.2126, 0.0722};
  if (matrix == 9) return {0.2627, 0.0593};
  return {0.299, 0.114};
}

struct Levels {
  double black;
  double luma_span;
  double chroma_span;

  explicit Levels(const FrameFormat& format)
      : black(format.color.full_range ? 0 : std::ldexp(16, format.depth - 8)),
        luma_span(format.color.full_range ? format.max_value() : std::ldexp(219, format.depth - 8)),
        chroma_span(format.color.full_range ? luma_span : std::ldexp(224, format.depth - 8)) {}
};

}  // namespace

Image generate(int width, int height, const std::function<double(int x, int y)>& value_at) {
  Image image(width, height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) image.at(x, y) = value_at(x, y);
  }
  return image;
}

double nearest(const Image& image, int x, int y) {
  return image.at(std::clamp(x, 0, image.width - 1), std::clamp(y, 0, image.height - 1));
}

Color to_rgb(const FrameFormat& format, Color codes) {
  const Levels levels(format);
  const auto level = [&](int plane) { return (codes[plane] - levels.black) / levels.luma_span; };
  if (format.model == ColorModel::kRgb) return {level(0), level(1), level(2)};
  if (format.model == ColorModel::kGray) return {level(0), level(0), level(0)};
  const auto [kr, kb] = luma_weights(format);
  const double blue =
      level(0) + 2 * (1 - kb) * (codes[1] - format.mid_value()) / levels.chroma_span;
  const double red = level(0) + 2 * (1 - kr) * (codes[2] - format.mid_value()) / levels.chroma_span;
  return {red, (level(0) - kr * red - kb * blue) / (1 - kr - kb), blue};
}

Color to_codes(const FrameFormat& format, Color rgb) {
  const Levels levels(format);
  const auto code = [&](double level) { return levels.black + level * levels.luma_span; };
  if (format.model == ColorModel::kRgb) return {code(rgb[0]), code(rgb[1]), code(rgb[2])};
  const auto [kr, kb] = luma_weights(format);
  const double luma = kr * rgb[0] + (1 - kr - kb) * rgb[1] + kb * rgb[2];
  return {code(luma), format.mid_value() + levels.chroma_span * (rgb[2] - luma) / (2 * (1 - kb)),
          format.mid_value() + levels.chroma_span * (rgb[0] - luma) / (2 * (1 - kr))};
}

Picture map_pixels(const Picture& picture, const FrameFormat& from, const FrameFormat& to,
                   const std::function<Color(Color)>& change) {
  Picture full(3, Image(from.width, from.height));
  for (int plane = 0; plane < from.color_planes(); ++plane)
    full[plane] = regridded(picture[plane], from, plane, from, 0);
  for (std::size_t i = 0; i < full[0].values.size(); ++i) {
    const Color color = change({full[0].values[i], full[1].values[i], full[2].values[i]});
    for (int plane = 0; plane < 3; ++plane) full[plane].values[i] = color[plane];
  }
  full.resize(to.color_planes());
  for (int plane = 0; plane < to.color_planes(); ++plane)
    full[plane] = saturated(regridded(full[plane], to, 0, to, plane), to.max_value());
  if (to.has_alpha) {
    full.push_back(generate(to.width, to.height, [&](int x, int y) {
      return to.max_value() * (from.has_alpha ? picture.back().at(x, y) / from.max_value() : 1);
    }));
  }
  return full;
}

Picture recolored(const Picture& picture, const FrameFormat& from, const FrameFormat& to) {
  FrameFormat coding = to;
  if (from.model == ColorModel::kYuv && to.model != ColorModel::kRgb &&
      (to.model == ColorModel::kGray || to.color.matrix == ColorTags::kUnspecified)) {
    coding.model = ColorModel::kYuv;
    coding.color.matrix = from.color.matrix;
  }
  const auto change = [&](Color codes) { return to_codes(coding, to_rgb(from, codes)); };
  Picture result = map_pixels(picture, from, to, change);
  if (from.model != ColorModel::kYuv || to.model != ColorModel::kYuv) return result;

  // Chroma comes from chroma alone, so it need not go through the luma grid.
  const Image u = regridded(picture[1], from, 1, to, 1);
  const Image v = regridded(picture[2], from, 2, to, 2);
  for (const int plane : {1, 2}) {
    const auto chroma = [&](int x, int y) { return change({0, u.at(x, y), v.at(x, y)})[plane]; };
    result[plane] = saturated(generate(u.width, u.height, chroma), to.max_value());
  }
  return result;
}

Image shown(Image stored, Orientation orientation) {
  if (orientation.mirrored) {
    stored = generate(stored.width, stored.height,
                      [&](int x, int y) { return stored.at(stored.width - 1 - x, y); });
  }
  for (int turn = 0; turn < orientation.quarter_turns; ++turn) {
    stored = generate(stored.height, stored.width,
                      [&](int x, int y) { return stored.at(y, stored.height - 1 - x); });
  }
  return stored;
}

Picture resized(const Picture& picture, const FrameFormat& from, int width, int height) {
  Picture result = picture;
  for (int plane = 0; plane < from.plane_count(); ++plane) {
    for (const bool horizontal : {true, false}) {
      const Grid grid = grid_of(from, plane, horizontal);
      const int size = horizontal ? width : height;
      const double scale = 1.0 * (horizontal ? from.width : from.height) / size;
      result[plane] =
          weighted(result[plane], horizontal, ceil_div(size, grid.step), [&](int out, int in) {
            const double luma_position = (out * grid.step + grid.first + 0.5) * scale - 0.5;
            const double d =
                std::abs((luma_position - grid.first) / grid.step - in) / std::max(scale, 1.0);
            if (d >= 2) return 0.0;
            return d < 1 ? (3 * d * d * d - 5 * d * d + 2) / 2
                         : (-d * d * d + 5 * d * d - 8 * d + 4) / 2;
          });
    }
    result[plane] = saturated(result[plane], from.max_value());
  }
  return result;
}

}  // namespace framepipe::test::expected
