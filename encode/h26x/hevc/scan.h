#pragma once

// The orders in which a transform's coefficients are coded (6.5.3 to 6.5.5).

#include <cstdint>

#include "encode/h26x/hevc/coding_tree.h"

namespace framepipe::encode::h26x::hevc {

enum class Scan : std::uint8_t { kDiagonal, kHorizontal, kVertical };

/// scanIdx (7.4.9.11). `unit_log2` is of luma, and the same rule then serves chroma.
FRAMEPIPE_INLINE Scan intra_scan(int mode, int unit_log2) {
  if (unit_log2 != kBlockLog2) return Scan::kDiagonal;
  return mode >= 6 && mode <= 14    ? Scan::kVertical
         : mode >= 22 && mode <= 30 ? Scan::kHorizontal
                                    : Scan::kDiagonal;
}

struct Place {
  int x;
  int y;
};

/// Of a coefficient in its group.
FRAMEPIPE_INLINE Place place_in_group(Scan scan, int i) {
  const std::uint64_t places = scan == Scan::kDiagonal     ? 0xfbe7ad369c258140
                               : scan == Scan::kHorizontal ? 0xfedcba9876543210
                                                           : 0xfb73ea62d951c840;
  const int place = static_cast<int>(places >> (4 * i));
  return {place & 3, place >> 2 & 3};
}

/// For squares of 1, 2, 4 and 8 groups a side: 8 times a group's row, plus its column.
struct DiagonalScans {
  std::uint8_t places[4][64];
};

FRAMEPIPE_HD constexpr DiagonalScans make_diagonal_scans() {
  DiagonalScans scans{};
  for (int log2 = 0; log2 < 4; ++log2) {
    const int side = 1 << log2;
    int count = 0;
    for (int sum = 0; sum < 2 * side; ++sum) {
      for (int x = std::max(sum - side + 1, 0); x <= std::min(sum, side - 1); ++x)
        scans.places[log2][count++] = 8 * (sum - x) + x;
    }
  }
  return scans;
}

/// Of a group in a transform, in groups.
FRAMEPIPE_INLINE Place place_of_group(Scan scan, int log2, int group) {
  static constexpr DiagonalScans kScans = make_diagonal_scans();
  // The other scans have at most 2x2 groups, where the vertical one is the diagonal one.
  if (scan == Scan::kHorizontal) return {group % 2, group / 2};
  const int place = kScans.places[log2 - 2][group];
  return {place % 8, place / 8};
}

}  // namespace framepipe::encode::h26x::hevc
