#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/common/lines.h"

/// Local measures of a plane, such as an error or an energy, are kept for small square cells.
namespace framepipe::kernels {

inline constexpr int kCellSide = Line::kSize / 2;

/// For two cells side by side, from the sum of their lines.
FRAMEPIPE_HD inline Vec<float, 2> cell_means(const Line& sums) {
  return make_vec<float, 2>([&](int cell) {
    const int i = kCellSide * cell;
    return (sums[i] + sums[i + 1] + sums[i + 2] + sums[i + 3]) / (kCellSide * kCellSide);
  });
}

/// A value for each of a row's samples, from those at the cells' middles.
template <int N>
FRAMEPIPE_HD inline Vec<float, N> between_cells(const Plane& cells, int frame, int y, int x) {
  constexpr int kCells = N / kCellSide;
  const int below = (y + kCellSide / 2) / kCellSide;
  const float down = (static_cast<float>((y + kCellSide / 2) % kCellSide) + 0.5F) / kCellSide;
  const int first = x / kCellSide;
  Vec<float, kCells> before{}, middle{}, after{};
  FRAMEPIPE_UNROLL
  for (int k = 0; k < 2; ++k) {
    const float* row = cells.row<float>(frame, std::clamp(below - 1 + k, 0, cells.height - 1));
    add_scaled(middle, k == 0 ? 1 - down : down, load_vec<float, kCells>(row, first, cells.width));
    before[0] += (k == 0 ? 1 - down : down) * row[std::max(first - 1, 0)];
    after[kCells - 1] +=
        (k == 0 ? 1 - down : down) * row[std::min(first + kCells, cells.width - 1)];
  }
  FRAMEPIPE_UNROLL
  for (int cell = 1; cell < kCells; ++cell) {
    before[cell] = middle[cell - 1];
    after[cell - 1] = middle[cell];
  }
  Vec<float, N> values;
  FRAMEPIPE_UNROLL
  for (int cell = 0; cell < kCells; ++cell) {
    FRAMEPIPE_UNROLL_SHORT
    for (int i = 0; i < kCellSide; ++i) {
      const float across = (static_cast<float>(i) + 0.5F) / kCellSide - 0.5F;
      const float next = across < 0 ? before[cell] : after[cell];
      values[kCellSide * cell + i] = middle[cell] + std::abs(across) * (next - middle[cell]);
    }
  }
  return values;
}

}  // namespace framepipe::kernels
