#pragma once

// A block's residual: its transform, its levels, and the samples that a decoder makes of them
// (8.5).

#include <cstdint>

#include "encode/h26x/h264/macroblock.h"
#include "encode/h26x/quantizer.h"

namespace framepipe::encode::h26x::h264 {

/// A.3.1 allows a macroblock 3200 bits. The rest is room for the estimate's error.
inline constexpr int kMostResidualBits = 2500;

/// Chooses levels for a block of `kCount` coefficients, which `scaled` gives in scan order.
template <int kCount, typename Scaled>
FRAMEPIPE_INLINE Residual quantize(const Scaled& scaled, int bit_cost, std::int16_t* levels) {
  CoefficientRun run{};
  FRAMEPIPE_UNROLL
  for (int i = 0; i < kCount; ++i) levels[i] = run.add(scaled(i), bit_cost);
  const Residual residual = run.settle(bit_cost);
  FRAMEPIPE_UNROLL
  for (int i = 0; i < kCount; ++i) levels[i] = i < residual.coded ? levels[i] : 0;
  return residual;
}

/// The place in an 8x8 block of each coefficient in scan order (Table 8-13).
FRAMEPIPE_INLINE int zigzag8(int i) {
  static constexpr std::uint8_t kPlaces[64] = {
      0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
      41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
      30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};
  return kPlaces[i];
}

FRAMEPIPE_INLINE int zigzag4(int i) { return static_cast<int>(0xfeb7adc963258410 >> (4 * i)) & 15; }

/// Which of the values of `normAdjust8x8` (8.5.9) a place has.
FRAMEPIPE_INLINE int scale_class8(int place) {
  static constexpr std::uint8_t kClasses[4][4] = {
      {0, 3, 4, 3}, {3, 1, 5, 1}, {4, 5, 2, 5}, {3, 1, 5, 1}};
  return kClasses[place / 8 % 4][place % 4];
}

FRAMEPIPE_INLINE int scale_class4(int place) { return place % 2 != place / 4 % 2 ? 2 : place % 2; }

/// What a decoder multiplies a level by, and the inverse of that and of the transform's gain.
struct Scale {
  int up;
  int down;
};

FRAMEPIPE_INLINE Scale scale8(int qp, int scale_class) {
  static constexpr Scale kScales[6][6] = {
      {{20, 13107}, {18, 11428}, {32, 20972}, {19, 12222}, {25, 16777}, {24, 15481}},
      {{22, 11916}, {19, 10826}, {35, 19174}, {21, 11058}, {28, 14980}, {26, 14290}},
      {{26, 10082}, {23, 8943}, {42, 15978}, {24, 9675}, {33, 12710}, {31, 11985}},
      {{28, 9362}, {25, 8228}, {45, 14913}, {26, 8931}, {35, 11984}, {33, 11259}},
      {{32, 8192}, {28, 7346}, {51, 13159}, {30, 7740}, {40, 10486}, {38, 9777}},
      {{36, 7282}, {32, 6428}, {58, 11570}, {34, 6830}, {46, 9118}, {43, 8640}}};
  return kScales[qp % 6][scale_class];
}

FRAMEPIPE_INLINE Scale scale4(int qp, int scale_class) {
  static constexpr Scale kScales[6][3] = {
      {{10, 13107}, {16, 5243}, {13, 8066}}, {{11, 11916}, {18, 4660}, {14, 7490}},
      {{13, 10082}, {20, 4194}, {16, 6554}}, {{14, 9362}, {23, 3647}, {18, 5825}},
      {{16, 8192}, {25, 3355}, {20, 5243}},  {{18, 7282}, {29, 2893}, {23, 4559}}};
  return kScales[qp % 6][scale_class];
}

/// QPC (Table 8-15).
FRAMEPIPE_INLINE int chroma_qp(int qp) {
  static constexpr std::uint8_t kFrom30[22] = {29, 30, 31, 32, 32, 33, 34, 34, 35, 35, 36,
                                               36, 37, 37, 37, 38, 38, 38, 39, 39, 39, 39};
  return qp < 30 ? qp : kFrom30[qp - 30];
}

/// Of eight values that are `kStride` apart, in place.
template <int kStride>
FRAMEPIPE_INLINE void forward8(int* p) {
  int sums[4];
  int differences[4];
  FRAMEPIPE_UNROLL
  for (int i = 0; i < 4; ++i) {
    sums[i] = p[i * kStride] + p[(7 - i) * kStride];
    differences[i] = p[i * kStride] - p[(7 - i) * kStride];
  }
  const int* s = sums;
  const int* d = differences;
  const int even[4] = {s[0] + s[3], s[1] + s[2], s[0] - s[3], s[1] - s[2]};
  const int odd[4] = {d[1] + d[2] + d[0] + (d[0] >> 1), d[0] - d[3] - d[2] - (d[2] >> 1),
                      d[0] + d[3] - d[1] - (d[1] >> 1), d[1] - d[2] + d[3] + (d[3] >> 1)};
  p[0 * kStride] = even[0] + even[1];
  p[1 * kStride] = odd[0] + (odd[3] >> 2);
  p[2 * kStride] = even[2] + (even[3] >> 1);
  p[3 * kStride] = odd[1] + (odd[2] >> 2);
  p[4 * kStride] = even[0] - even[1];
  p[5 * kStride] = odd[2] - (odd[1] >> 2);
  p[6 * kStride] = (even[2] >> 1) - even[3];
  p[7 * kStride] = (odd[0] >> 2) - odd[3];
}

/// 8.5.13.
template <int kStride>
FRAMEPIPE_INLINE void inverse8(int* p) {
  int d[8];
  FRAMEPIPE_UNROLL
  for (int i = 0; i < 8; ++i) d[i] = p[i * kStride];
  const int e[8] = {d[0] + d[4],        d[5] - d[3] - d[7] - (d[7] >> 1),
                    d[0] - d[4],        d[1] + d[7] - d[3] - (d[3] >> 1),
                    (d[2] >> 1) - d[6], d[7] - d[1] + d[5] + (d[5] >> 1),
                    d[2] + (d[6] >> 1), d[3] + d[5] + d[1] + (d[1] >> 1)};
  const int even[4] = {e[0] + e[6], e[2] + e[4], e[2] - e[4], e[0] - e[6]};
  const int odd[4] = {e[7] - (e[1] >> 2), (e[3] >> 2) - e[5], e[3] + (e[5] >> 2),
                      e[1] + (e[7] >> 2)};
  FRAMEPIPE_UNROLL
  for (int i = 0; i < 4; ++i) {
    p[i * kStride] = even[i] + odd[i];
    p[(7 - i) * kStride] = even[i] - odd[i];
  }
}

template <int kStride>
FRAMEPIPE_INLINE void forward4(int* p) {
  const int sums[2] = {p[0] + p[3 * kStride], p[kStride] + p[2 * kStride]};
  const int differences[2] = {p[0] - p[3 * kStride], p[kStride] - p[2 * kStride]};
  p[0 * kStride] = sums[0] + sums[1];
  p[1 * kStride] = 2 * differences[0] + differences[1];
  p[2 * kStride] = sums[0] - sums[1];
  p[3 * kStride] = differences[0] - 2 * differences[1];
}

/// 8.5.12.2.
template <int kStride>
FRAMEPIPE_INLINE void inverse4(int* p) {
  const int e[4] = {p[0] + p[2 * kStride], p[0] - p[2 * kStride],
                    (p[kStride] >> 1) - p[3 * kStride], p[kStride] + (p[3 * kStride] >> 1)};
  p[0 * kStride] = e[0] + e[3];
  p[1 * kStride] = e[1] + e[2];
  p[2 * kStride] = e[1] - e[2];
  p[3 * kStride] = e[0] - e[3];
}

/// The transform of the chroma DC values, which is its own inverse but for a factor.
FRAMEPIPE_INLINE void hadamard2x2(int (&v)[4]) {
  const int rows[4] = {v[0] + v[1], v[0] - v[1], v[2] + v[3], v[2] - v[3]};
  FRAMEPIPE_UNROLL
  for (int i = 0; i < 2; ++i) {
    v[i] = rows[i] + rows[i + 2];
    v[i + 2] = rows[i] - rows[i + 2];
  }
}

/// A coefficient of luma in steps times kOne, and what a decoder makes of a level.
FRAMEPIPE_INLINE int luma_steps(int coefficient, int qp, int place) {
  return coefficient * scale8(qp, scale_class8(place)).down >> (8 + qp / 6);
}

FRAMEPIPE_INLINE int luma_coefficient(int level, int qp, int place) {
  return (level * (scale8(qp, scale_class8(place)).up << (qp / 6)) + 2) >> 2;
}

/// The coefficients of a difference, in steps times kOne.
FRAMEPIPE_INLINE void transform_luma(const Block& source, const Block& prediction, int qp,
                                     int (&values)[64]) {
  subtract(source, prediction, values);
  FRAMEPIPE_UNROLL
  for (int x = 0; x < 8; ++x) forward8<8>(values + x);
  FRAMEPIPE_UNROLL
  for (int y = 0; y < 8; ++y) forward8<1>(values + 8 * y);
  FRAMEPIPE_UNROLL
  for (int i = 0; i < 64; ++i) values[i] = luma_steps(values[i], qp, i);
}

FRAMEPIPE_INLINE Residual quantize_luma(const Block& source, const Block& prediction, int qp,
                                        int bit_cost, Levels& levels) {
  int values[64];
  transform_luma(source, prediction, qp, values);
  return quantize<64>([&](int i) { return values[zigzag8(i)]; }, bit_cost, levels.values);
}

FRAMEPIPE_INLINE Residual estimate_luma(const Block& source, const Block& prediction, int qp,
                                        int bit_cost) {
  int values[64];
  transform_luma(source, prediction, qp, values);
  RunEstimate run{};
  FRAMEPIPE_UNROLL
  for (int i = 0; i < 64; ++i) run.add(values[zigzag8(i)], bit_cost);
  return run.settle(bit_cost);
}

// For chroma, `qp` is QPC, and `block` is one 4x4 block among rows of 8.

/// Where a 4x4 block starts in an 8x8 one, and where a coefficient lies from there.
FRAMEPIPE_INLINE int corner_of(int block) { return block % 2 * 4 + block / 2 * 32; }
FRAMEPIPE_INLINE int offset_of(int place) { return place / 4 * 8 + place % 4; }

/// Transforms `block` in place, and writes `levels` from the second on.
FRAMEPIPE_INLINE Residual quantize_chroma_ac(int* block, int qp, int bit_cost,
                                             std::int16_t* levels) {
  FRAMEPIPE_UNROLL
  for (int x = 0; x < 4; ++x) forward4<8>(block + x);
  FRAMEPIPE_UNROLL
  for (int y = 0; y < 4; ++y) forward4<1>(block + 8 * y);
  const auto steps = [&](int i) {
    const int place = zigzag4(i + 1);
    return block[offset_of(place)] * scale4(qp, scale_class4(place)).down >> (7 + qp / 6);
  };
  return quantize<15>(steps, bit_cost, levels + 1);
}

/// `values` has the transforms of a plane's four blocks.
FRAMEPIPE_INLINE Residual quantize_chroma_dc(const int* values, int qp, int bit_cost,
                                             Levels& levels) {
  int dc[4] = {values[corner_of(0)], values[corner_of(1)], values[corner_of(2)],
               values[corner_of(3)]};
  hadamard2x2(dc);
  std::int16_t dc_levels[4];
  const Residual residual = quantize<4>(
      [&](int i) { return dc[i] * scale4(qp, 0).down >> (8 + qp / 6); }, bit_cost, dc_levels);
  FRAMEPIPE_UNROLL
  for (int i = 0; i < 4; ++i) levels.values[16 * i] = dc_levels[i];
  return residual;
}

FRAMEPIPE_INLINE Residual quantize_chroma(const Block& source, const Block& prediction, int qp,
                                          int bit_cost, Levels& levels) {
  int values[64];
  subtract(source, prediction, values);
  Residual total{};
  FRAMEPIPE_UNROLL
  for (int i = 0; i < 4; ++i)
    total.add(quantize_chroma_ac(values + corner_of(i), qp, bit_cost, levels.values + 16 * i),
              1 << i);
  total.add(quantize_chroma_dc(values, qp, bit_cost, levels), Macroblock::kChromaDc);
  return total;
}

/// The inverse transform of block `index` of a plane.
FRAMEPIPE_INLINE void invert_chroma(const Levels& levels, int qp, int index, int* block) {
  const std::int16_t* all = levels.values;
  const int across = index % 2 != 0 ? -1 : 1;
  const int down = index / 2 != 0 ? -1 : 1;
  const int dc = all[0] + across * all[16] + down * (all[32] + across * all[48]);
  block[0] = dc * (scale4(qp, 0).up << (qp / 6)) >> 1;
  FRAMEPIPE_UNROLL
  for (int i = 1; i < 16; ++i) {
    const int place = zigzag4(i);
    block[offset_of(place)] =
        all[16 * index + i] * (scale4(qp, scale_class4(place)).up << (qp / 6));
  }
  FRAMEPIPE_UNROLL
  for (int y = 0; y < 4; ++y) inverse4<1>(block + 8 * y);
  FRAMEPIPE_UNROLL
  for (int x = 0; x < 4; ++x) inverse4<8>(block + x);
}

/// Decoders may compute a transform in 16 bits (8.5.12.2). Only the harshest noise passes that, at
/// the coarsest quantizers, and such a block's levels are dropped.
inline constexpr int kLargestResidual = INT16_MAX - 64;

FRAMEPIPE_INLINE int corrected_sample(int prediction, int residual) {
  return clip_sample(prediction + ((residual + 32) >> 6));
}

FRAMEPIPE_INLINE bool add_residual(const int (&values)[64], Block& block) {
  int largest = 0;
  FRAMEPIPE_UNROLL
  for (const int value : values) largest = std::max(largest, magnitude(value));
  if (largest > kLargestResidual) return false;
  block = make_block([&](int y) {
    return make_row([&](int x) { return corrected_sample(block.at(x, y), values[8 * y + x]); });
  });
  return true;
}

/// Turns a prediction into what a decoder gets. False, with no change, if `levels` cannot be coded.
FRAMEPIPE_INLINE bool reconstruct_luma(const Levels& levels, int qp, Block& block) {
  int values[64];
  FRAMEPIPE_UNROLL
  for (int i = 0; i < 64; ++i)
    values[zigzag8(i)] = luma_coefficient(levels.values[i], qp, zigzag8(i));
  FRAMEPIPE_UNROLL
  for (int y = 0; y < 8; ++y) inverse8<1>(values + 8 * y);
  FRAMEPIPE_UNROLL
  for (int x = 0; x < 8; ++x) inverse8<8>(values + x);
  return add_residual(values, block);
}

FRAMEPIPE_INLINE bool reconstruct_chroma(const Levels& levels, int qp, Block& block) {
  int values[64];
  FRAMEPIPE_UNROLL
  for (int i = 0; i < 4; ++i) invert_chroma(levels, qp, i, values + corner_of(i));
  return add_residual(values, block);
}

}  // namespace framepipe::encode::h26x::h264
