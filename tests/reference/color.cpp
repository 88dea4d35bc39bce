#include "tests/reference/color.h"

#include <cmath>
#include <utility>

#include "tests/reference/geometry.h"

namespace framepipe::reference {
namespace {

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

double luma_of(FrameFormat format, Color rgb) {
  if (format.model == ColorModel::kRgb) format.model = ColorModel::kGray;
  const auto [kr, kb] = luma_weights(format);
  return kr * rgb[0] + (1 - kr - kb) * rgb[1] + kb * rgb[2];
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

Picture map_colors(const Picture& picture, const FrameFormat& from, FrameFormat to,
                   const std::function<Color(int x, int y, Color rgb)>& change) {
  Picture full(3, Image(from.width, from.height));
  for (int y = 0; y < from.height; ++y) {
    for (int x = 0; x < from.width; ++x) {
      Color codes{picture[0].at(x, y)};
      for (int plane = 1; plane < from.color_planes(); ++plane)
        codes[plane] = picture[plane].at(x >> from.chroma_shift_x, y >> from.chroma_shift_y);
      codes = to_codes(to, change(x, y, to_rgb(from, codes)));
      for (int plane = 0; plane < 3; ++plane) full[plane].at(x, y) = codes[plane];
    }
  }
  to.color.chroma_location = 0;
  Picture result = picture;
  for (int plane = 0; plane < to.color_planes(); ++plane)
    result[plane] = saturated(regridded(full[plane], to, 0, to, plane), to.max_value());
  return result;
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

}  // namespace framepipe::reference
