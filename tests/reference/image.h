#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "kernels/common/border.h"

namespace framepipe::reference {

/// One plane of one frame, of samples or coefficients.
struct Image {
  int width = 0;
  int height = 0;
  std::vector<double> values;  ///< row after row

  Image() = default;
  Image(int columns, int rows, double value = 0)
      : width(columns), height(rows), values(static_cast<std::size_t>(columns) * rows, value) {}

  double& at(int x, int y) { return values[static_cast<std::size_t>(y) * width + x]; }
  const double& at(int x, int y) const { return values[static_cast<std::size_t>(y) * width + x]; }
};

/// A frame's planes.
using Picture = std::vector<Image>;

/// Calls `value_at` in reading order.
Image generate(int width, int height, const std::function<double(int x, int y)>& value_at);

/// The sample nearest to a position that may be outside the image.
double nearest(const Image& image, int x, int y);

Image cropped(const Image& image, int left, int top, int width, int height);

/// Rounded to the nearest whole number, ties to even.
Image rounded(Image image);
Image saturated(Image image, int max_value);

/// `image` with `margin_x` more columns on each side, and `margin_y` more rows.
Image extended(const Image& image, int margin_x, int margin_y, kernels::Border border,
               double outside = 0);

/// `index` bounced between the ends of an axis until it lies within it.
int mirrored(int index, int size);

}  // namespace framepipe::reference
