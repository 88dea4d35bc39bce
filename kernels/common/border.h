#pragma once

#include <algorithm>
#include <cstdint>

#include "core/numeric.h"

namespace framepipe::kernels {

enum class Border : std::uint8_t { kReflect, kReplicate, kZero };

/// `index` moved to the nearest of 0 to `size - 1`.
FRAMEPIPE_HD constexpr int clamp_index(int index, int size) {
  return std::min(std::max(index, 0), size - 1);
}

/// `index` mirrored into 0 to `size - 1` as in `c b | a b c`, as many times as it takes.
FRAMEPIPE_HD constexpr int reflect_index(int index, int size) {
  if (index < 0) index = -index;
  if (index < size) return index;
  if (size == 1) return 0;
  const int period = 2 * (size - 1);
  if (index > period) index %= period;
  return index < size ? index : period - index;
}

/// The index to read for `index`, which may lie outside the axis. -1 means outside a kZero border.
FRAMEPIPE_HD constexpr int border_index(int index, int size, Border border) {
  if (index >= 0 && index < size) return index;
  if (border == Border::kReflect) return reflect_index(index, size);
  if (border == Border::kZero) return -1;
  return index < 0 ? 0 : size - 1;
}

}  // namespace framepipe::kernels
