#include "core/format.h"

#include <fmt/core.h>

#include <array>
#include <charconv>

namespace framepipe {
namespace {

struct PixelFamily {
  std::string_view name;
  ColorModel model;
  int shift_x;
  int shift_y;
  bool alpha;
  int depth;  ///< 0 if the depth follows the name, as in yuv420p10
};

// The first match for a format is the name it is given.
constexpr std::array<PixelFamily, 20> kPixelFamilies{{
    {"yuv420p", ColorModel::kYuv, 1, 1, false, 0}, {"yuv422p", ColorModel::kYuv, 1, 0, false, 0},
    {"yuv444p", ColorModel::kYuv, 0, 0, false, 0}, {"yuv440p", ColorModel::kYuv, 0, 1, false, 0},
    {"yuv411p", ColorModel::kYuv, 2, 0, false, 0}, {"yuv410p", ColorModel::kYuv, 2, 2, false, 0},
    {"yuva420p", ColorModel::kYuv, 1, 1, true, 0}, {"yuva422p", ColorModel::kYuv, 1, 0, true, 0},
    {"yuva444p", ColorModel::kYuv, 0, 0, true, 0}, {"gray", ColorModel::kGray, 0, 0, false, 0},
    {"ya", ColorModel::kGray, 0, 0, true, 0},      {"gbrp", ColorModel::kRgb, 0, 0, false, 0},
    {"gbrap", ColorModel::kRgb, 0, 0, true, 0},    {"rgb24", ColorModel::kRgb, 0, 0, false, 8},
    {"rgb48", ColorModel::kRgb, 0, 0, false, 16},  {"rgba", ColorModel::kRgb, 0, 0, true, 8},
    {"rgba64", ColorModel::kRgb, 0, 0, true, 16},  {"nv12", ColorModel::kYuv, 1, 1, false, 8},
    {"p010", ColorModel::kYuv, 1, 1, false, 10},   {"p016", ColorModel::kYuv, 1, 1, false, 16},
}};

/// The depth that `name` gives within `family`, or 0 if it is of another family.
int depth_in_family(const PixelFamily& family, std::string_view name) {
  if (!name.starts_with(family.name)) return 0;
  name.remove_prefix(family.name.size());
  if (name.empty()) return family.depth != 0 ? family.depth : 8;
  int depth = 0;
  const auto [end, error] = std::from_chars(name.begin(), name.end(), depth);
  const bool is_number = error == std::errc{} && end == name.end();
  return family.depth == 0 && is_number && depth >= 8 && depth <= 16 ? depth : 0;
}

}  // namespace

int FrameFormat::plane_count() const {
  if (layout == Layout::kPacked) return 1;
  if (layout == Layout::kSemiPlanar) return 2;
  return color_planes() + (has_alpha ? 1 : 0);
}

PlaneShape FrameFormat::plane_shape(int plane) const {
  PlaneShape shape{width, height, depth > 8 ? SampleType::kU16 : SampleType::kU8};
  if (coefficients && plane < coefficients->planes) shape.type = SampleType::kF32;
  if (layout == Layout::kPacked) shape.width *= color_planes() + (has_alpha ? 1 : 0);
  if (is_chroma(plane)) {
    shape.width = ceil_div(width, 1 << chroma_shift_x) * (layout == Layout::kSemiPlanar ? 2 : 1);
    shape.height = ceil_div(height, 1 << chroma_shift_y);
  }
  return shape;
}

CodeRange FrameFormat::nominal_range() const {
  if (color.full_range) return {0, max_value()};
  return {16 << (depth - 8), 235 << (depth - 8)};
}

std::string FrameFormat::pixel_format_name() const {
  if (layout == Layout::kSemiPlanar) return depth == 8 ? "nv12" : fmt::format("p0{}", depth);
  if (layout == Layout::kPacked && model == ColorModel::kRgb) {
    if (has_alpha) return depth == 8 ? "rgba" : "rgba64";
    return depth == 8 ? "rgb24" : "rgb48";
  }
  for (const PixelFamily& family : kPixelFamilies) {
    if (family.model == model && family.shift_x == chroma_shift_x &&
        family.shift_y == chroma_shift_y && family.alpha == has_alpha) {
      return depth == 8 ? std::string(family.name) : fmt::format("{}{}", family.name, depth);
    }
  }
  return fmt::format("{}-bit yuv", depth);
}

std::string FrameFormat::describe() const {
  return fmt::format("{}x{} {}, {}", width, height, pixel_format_name(),
                     coefficients       ? "coefficients"
                     : color.full_range ? "full range"
                                        : "limited range");
}

std::optional<FrameFormat> with_pixel_format(FrameFormat base, std::string_view name) {
  if (name.ends_with("le") || name.ends_with("be")) name.remove_suffix(2);
  for (const PixelFamily& family : kPixelFamilies) {
    const int depth = depth_in_family(family, name);
    if (depth == 0) continue;
    base.model = family.model;
    base.depth = depth;
    base.chroma_shift_x = family.shift_x;
    base.chroma_shift_y = family.shift_y;
    base.has_alpha = family.alpha;
    base.layout = Layout::kPlanar;
    return base;
  }
  return std::nullopt;
}

}  // namespace framepipe
