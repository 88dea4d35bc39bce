#pragma once

#include <array>

#include "core/format.h"

namespace framepipe::kernels {

FRAMEPIPE_HD inline float bt709_luma(float red, float green, float blue) {
  return 0.2126F * red + 0.7152F * green + 0.0722F * blue;
}

/// A ColorMap for the device.
struct FloatColorMap {
  float rows[3][4] = {};

  /// The first term comes last, so that pixels that share chroma share the rest of the sum.
  FRAMEPIPE_HD float apply(int row, float a, float b, float c) const {
    return rows[row][3] + rows[row][2] * c + rows[row][1] * b + rows[row][0] * a;
  }
};

/// An affine map between colour triples. Each row holds three weights, then an offset.
struct ColorMap {
  std::array<std::array<double, 4>, 3> rows{};

  static ColorMap scaling(const std::array<double, 3>& gains);

  std::array<double, 3> apply(const std::array<double, 3>& color) const;

  /// This map, applied to the result of `first`.
  ColorMap after(const ColorMap& first) const;
  ColorMap inverse() const;
  FloatColorMap to_floats() const;
};

/// The H.273 matrix that a YUV format's samples are taken to have. Where the tags name none that is
/// known here it is BT.709 from HD sizes up and BT.601 below, as players have it.
int effective_matrix(const FrameFormat& format);

/// An untagged format's matrix is guessed from its size. If resizing would change the guess, this
/// tags `resized` with the matrix of `original`.
void keep_guessed_matrix(const FrameFormat& original, FrameFormat& resized);

/// From R, G and B of 0 to 1 to the code values of `format`. Grey counts as YUV with BT.709 luma.
ColorMap codes_from_rgb(const FrameFormat& format);

/// From the code values of `format` to R, G and B of 0 to 1. Grey reads only the first value.
ColorMap rgb_from_codes(const FrameFormat& format);

/// From R, G and B to the grey of their luma, which is BT.709's unless `format` is YUV.
ColorMap luma_from_rgb(const FrameFormat& format);

/// From the code values of `from` to those of `to`. YUV keeps its matrix if `to` names none, and
/// its luma if `to` is grey.
ColorMap codes_from_codes(const FrameFormat& from, FrameFormat to);

/// How far each chroma sample lies before the middle of the luma samples that it covers, in luma
/// samples. Only 2:1 chroma that is tagged as left or top is off the middle.
double chroma_lead_x(const FrameFormat& format);
double chroma_lead_y(const FrameFormat& format);

}  // namespace framepipe::kernels
