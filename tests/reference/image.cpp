#include "tests/reference/image.h"

#include <algorithm>
#include <cmath>

namespace framepipe::reference {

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

Image cropped(const Image& image, int left, int top, int width, int height) {
  return generate(width, height, [&](int x, int y) { return image.at(left + x, top + y); });
}

Image rounded(Image image) {
  for (double& value : image.values) value = std::rint(value);
  return image;
}

Image saturated(Image image, int max_value) {
  for (double& value : image.values) value = std::clamp<double>(value, 0, max_value);
  return image;
}

Image extended(const Image& image, int margin_x, int margin_y, kernels::Border border,
               double outside) {
  // For each position along an axis, the one that it copies, or -1.
  const auto sources = [border](int size, int margin) {
    std::vector<int> indices;
    for (int i = -margin; i < size + margin; ++i) {
      const int nearest = std::clamp(i, 0, size - 1);
      if (border == kernels::Border::kReflect) indices.push_back(mirrored(i, size));
      if (border == kernels::Border::kReplicate) indices.push_back(nearest);
      if (border == kernels::Border::kZero) indices.push_back(nearest == i ? i : -1);
    }
    return indices;
  };
  const std::vector<int> columns = sources(image.width, margin_x);
  const std::vector<int> rows = sources(image.height, margin_y);
  Image result(image.width + 2 * margin_x, image.height + 2 * margin_y, outside);
  for (int y = 0; y < result.height; ++y) {
    for (int x = 0; x < result.width; ++x) {
      if (columns[x] >= 0 && rows[y] >= 0) result.at(x, y) = image.at(columns[x], rows[y]);
    }
  }
  return result;
}

int mirrored(int index, int size) {
  if (size == 1) return 0;
  while (index < 0 || index >= size) index = index < 0 ? -index : 2 * (size - 1) - index;
  return index;
}

}  // namespace framepipe::reference
