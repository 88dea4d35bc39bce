#pragma once

// The inverse DCT of Loeffler, Ligtenberg and Moschytz. Its factors have 13 bits and its columns
// keep 2, as in libjpeg's accurate integer transform, so that the two round alike.

#include <algorithm>
#include <array>
#include <cstdint>

#include "core/numeric.h"

namespace framepipe::kernels::jpeg {

inline constexpr int kSide = 8;
inline constexpr int kCoefficients = kSide * kSide;
inline constexpr int kFactorBits = 13;
inline constexpr int kColumnBits = 2;

using Block = std::array<int, kCoefficients>;

struct alignas(kSide) SampleRow {
  std::array<std::uint8_t, kSide> samples;
};

/// Returns false if the block has twice the norm that 8-bit samples can give. libjpeg's vector code
/// may overflow on such a block, so its samples are not defined.
FRAMEPIPE_HD inline bool dequantize(Block& block,
                                    const std::array<std::uint16_t, kCoefficients>& steps) {
  constexpr int kMostNorm = 2 * kSide * 128;
  const auto limited = [](int value) { return std::clamp(value, -kMostNorm, +kMostNorm); };
  int energy = 0;
  for (int i = 0; i < kCoefficients; ++i) {
    block[i] = limited(limited(block[i]) * steps[i]);
    energy += block[i] * block[i];
  }
  return energy < kMostNorm * kMostNorm;
}

/// Of eight values that lie `kStride` apart. The results lose their last `kShift` bits.
template <int kStride, int kShift>
FRAMEPIPE_HD std::array<int, kSide> inverse_dct(const int* line) {
  const auto at = [&](int frequency) { return line[frequency * kStride]; };
  const int sum = (at(0) + at(4)) * (1 << kFactorBits) + (1 << (kShift - 1));
  const int difference = sum - at(4) * (2 << kFactorBits);
  const int outer = 10703 * at(2) + 4433 * at(6);
  const int inner = 4433 * at(2) - 10704 * at(6);
  const std::array even{sum + outer, difference + inner, difference - inner, sum - outer};
  // The rotations are multiplied out, with the rounding of their factors.
  const std::array odd{11363 * at(1) + 9633 * at(3) + 6437 * at(5) + 2260 * at(7),
                       9633 * at(1) - 2259 * at(3) - 11362 * at(5) - 6436 * at(7),
                       6437 * at(1) - 11362 * at(3) + 2261 * at(5) + 9633 * at(7),
                       2260 * at(1) - 6436 * at(3) + 9633 * at(5) - 11363 * at(7)};
  std::array<int, kSide> results{};
  for (int i = 0; i < kSide / 2; ++i) {
    results[i] = (even[i] + odd[i]) >> kShift;
    results[kSide - 1 - i] = (even[i] - odd[i]) >> kShift;
  }
  return results;
}

FRAMEPIPE_HD inline void transform_columns(Block& block) {
  for (int x = 0; x < kSide; ++x) {
    const auto column = inverse_dct<kSide, kFactorBits - kColumnBits>(&block[x]);
    for (int y = 0; y < kSide; ++y) block[y * kSide + x] = column[y];
  }
}

/// After `transform_columns`. The two passes together have a gain of 8.
FRAMEPIPE_HD inline SampleRow transform_row(const Block& block, int y) {
  const auto levels = inverse_dct<1, kFactorBits + kColumnBits + 3>(&block[y * kSide]);
  SampleRow row{};
  for (int x = 0; x < kSide; ++x)
    row.samples[x] = static_cast<std::uint8_t>(std::clamp(levels[x] + 128, 0, 255));
  return row;
}

}  // namespace framepipe::kernels::jpeg
