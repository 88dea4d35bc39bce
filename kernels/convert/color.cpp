#include "kernels/convert/color.h"

#include <algorithm>

namespace framepipe::kernels {
namespace {

struct LumaWeights {
  int matrix;
  double red;
  double blue;
};

constexpr int kYCgCoMatrix = 8;
constexpr std::array<LumaWeights, 7> kLumaWeights{{
    {ColorTags::kBt709, 0.2126, 0.0722},
    {4, 0.30, 0.11},    // FCC
    {5, 0.299, 0.114},  // BT.470 B and G
    {ColorTags::kBt601, 0.299, 0.114},
    {7, 0.212, 0.087},  // SMPTE 240M
    {ColorTags::kBt2020, 0.2627, 0.0593},
    {10, 0.2627, 0.0593},  // BT.2020 with constant luminance, which players treat alike
}};

// H.273's chroma locations, plus one.
constexpr int kChromaLeft = 1;
constexpr int kChromaTopLeft = 3;
constexpr int kChromaTop = 4;
constexpr int kChromaBottomLeft = 5;

const LumaWeights* find_luma_weights(int matrix) {
  const auto* found = std::find_if(kLumaWeights.begin(), kLumaWeights.end(),
                                   [&](const LumaWeights& row) { return row.matrix == matrix; });
  return found != kLumaWeights.end() ? found : nullptr;
}

bool is_known_matrix(int matrix) {
  return matrix == kYCgCoMatrix || find_luma_weights(matrix) != nullptr;
}

/// To luma of 0 to 1 and chroma of -0.5 to 0.5.
ColorMap yuv_from_rgb(int matrix) {
  if (matrix == kYCgCoMatrix) return {{{{0.25, 0.5, 0.25}, {-0.25, 0.5, -0.25}, {0.5, 0, -0.5}}}};
  const LumaWeights& weights = *find_luma_weights(matrix);
  const double red = weights.red;
  const double blue = weights.blue;
  const double green = 1 - red - blue;
  return {{{{red, green, blue},
            {-red / (2 - 2 * blue), -green / (2 - 2 * blue), 0.5},
            {0.5, -green / (2 - 2 * red), -blue / (2 - 2 * red)}}}};
}

ColorMap quantization(const FrameFormat& format) {
  const CodeRange range = format.nominal_range();
  const int chroma_span = format.color.full_range ? format.max_value() : 224 << (format.depth - 8);
  ColorMap map;
  for (int plane = 0; plane < 3; ++plane) {
    const bool is_chroma = plane > 0 && format.model != ColorModel::kRgb;
    map.rows[plane][plane] = is_chroma ? chroma_span : range.hi - range.lo;
    map.rows[plane][3] = is_chroma ? format.mid_value() : range.lo;
  }
  return map;
}

}  // namespace

ColorMap ColorMap::scaling(const std::array<double, 3>& gains) {
  return {{{{gains[0], 0, 0}, {0, gains[1], 0}, {0, 0, gains[2]}}}};
}

std::array<double, 3> ColorMap::apply(const std::array<double, 3>& color) const {
  std::array<double, 3> result{};
  for (int row = 0; row < 3; ++row) {
    result[row] = rows[row][3];
    for (int k = 0; k < 3; ++k) result[row] += rows[row][k] * color[k];
  }
  return result;
}

ColorMap ColorMap::after(const ColorMap& first) const {
  ColorMap result;
  for (int row = 0; row < 3; ++row) {
    result.rows[row][3] = rows[row][3];
    for (int column = 0; column < 4; ++column) {
      for (int k = 0; k < 3; ++k) result.rows[row][column] += rows[row][k] * first.rows[k][column];
    }
  }
  return result;
}

ColorMap ColorMap::inverse() const {
  const auto cofactor = [this](int row, int column) {
    const auto& next = rows[(row + 1) % 3];
    const auto& last = rows[(row + 2) % 3];
    return next[(column + 1) % 3] * last[(column + 2) % 3] -
           next[(column + 2) % 3] * last[(column + 1) % 3];
  };
  double determinant = 0;
  for (int k = 0; k < 3; ++k) determinant += rows[0][k] * cofactor(0, k);
  ColorMap result;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      result.rows[row][column] = cofactor(column, row) / determinant;
      result.rows[row][3] -= result.rows[row][column] * rows[column][3];
    }
  }
  return result;
}

FloatColorMap ColorMap::to_floats() const {
  FloatColorMap floats;
  for (int row = 0; row < 3; ++row) {
    for (int k = 0; k < 4; ++k) floats.rows[row][k] = static_cast<float>(rows[row][k]);
  }
  return floats;
}

int effective_matrix(const FrameFormat& format) {
  if (is_known_matrix(format.color.matrix)) return format.color.matrix;
  return format.width >= 1280 || format.height > 576 ? ColorTags::kBt709 : ColorTags::kBt601;
}

void keep_guessed_matrix(const FrameFormat& original, FrameFormat& resized) {
  if (original.model == ColorModel::kYuv && effective_matrix(resized) != effective_matrix(original))
    resized.color.matrix = effective_matrix(original);
}

ColorMap codes_from_rgb(const FrameFormat& format) {
  if (format.model == ColorModel::kRgb) return quantization(format);
  const bool is_gray = format.model == ColorModel::kGray;
  return quantization(format).after(
      yuv_from_rgb(is_gray ? ColorTags::kBt709 : effective_matrix(format)));
}

ColorMap rgb_from_codes(const FrameFormat& format) {
  ColorMap map = codes_from_rgb(format).inverse();
  if (format.model == ColorModel::kGray) {
    for (auto& row : map.rows)
      row = {row[0], 0, 0, row[3] + (row[1] + row[2]) * format.mid_value()};
  }
  return map;
}

ColorMap luma_from_rgb(const FrameFormat& format) {
  const bool is_yuv = format.model == ColorModel::kYuv;
  const auto luma = yuv_from_rgb(is_yuv ? effective_matrix(format) : ColorTags::kBt709).rows[0];
  return {{luma, luma, luma}};
}

ColorMap codes_from_codes(const FrameFormat& from, FrameFormat to) {
  if (from.model == ColorModel::kYuv && to.model != ColorModel::kRgb &&
      (to.model == ColorModel::kGray || !is_known_matrix(to.color.matrix))) {
    to.model = ColorModel::kYuv;
    to.color.matrix = effective_matrix(from);
  }
  return codes_from_rgb(to).after(rgb_from_codes(from));
}

double chroma_lead_x(const FrameFormat& format) {
  const int location = format.color.chroma_location;
  const bool is_left =
      location == kChromaLeft || location == kChromaTopLeft || location == kChromaBottomLeft;
  return format.chroma_shift_x == 1 && is_left ? 0.5 : 0;
}

double chroma_lead_y(const FrameFormat& format) {
  const int location = format.color.chroma_location;
  const bool is_top = location == kChromaTopLeft || location == kChromaTop;
  return format.chroma_shift_y == 1 && is_top ? 0.5 : 0;
}

}  // namespace framepipe::kernels
