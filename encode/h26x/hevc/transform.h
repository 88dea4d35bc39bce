#pragma once

// A block's residual: its transform, its levels, and the samples that a decoder makes of them
// (8.6).

#include <cstdint>

#include "encode/h26x/hevc/scan.h"
#include "encode/h26x/quantizer.h"

namespace framepipe::encode::h26x::hevc {

struct Cosines {
  std::int8_t rows[32][32];
};

/// transMatrix (8.6.4.2). A smaller transform has every second row of the next larger. This is no
/// constructor, since nvcc gives the device zeros for a static object that has one.
FRAMEPIPE_HD constexpr Cosines make_cosines() {
  constexpr int kQuarterWave[33] = {64, 90, 90, 90, 89, 88, 87, 85, 83, 82, 80,
                                    78, 75, 73, 70, 67, 64, 61, 57, 54, 50, 46,
                                    43, 38, 36, 31, 25, 22, 18, 13, 9,  4,  0};
  Cosines cosines{};
  for (int row = 0; row < 32; ++row) {
    for (int x = 0; x < 32; ++x) {
      const int turn = row * (2 * x + 1) % 128;
      const int angle = turn > 64 ? 128 - turn : turn;
      cosines.rows[row][x] =
          static_cast<std::int8_t>(angle > 32 ? -kQuarterWave[64 - angle] : kQuarterWave[angle]);
    }
  }
  return cosines;
}

template <int kSide>
FRAMEPIPE_INLINE int cosine(int frequency, int x) {
  static constexpr Cosines kCosines = make_cosines();
  return kCosines.rows[32 / kSide * frequency][x];
}

/// The coefficients are `kStride` apart. The even ones are the transform of the folded samples.
template <int kSide, int kStride = 1>
FRAMEPIPE_INLINE void forward(const int* samples, int* coefficients) {
  if constexpr (kSide == 1) {
    coefficients[0] = 64 * samples[0];
  } else {
    int even[kSide / 2];
    int odd[kSide / 2];
    FRAMEPIPE_UNROLL
    for (int x = 0; x < kSide / 2; ++x) {
      even[x] = samples[x] + samples[kSide - 1 - x];
      odd[x] = samples[x] - samples[kSide - 1 - x];
    }
    forward<kSide / 2, 2 * kStride>(even, coefficients);
    FRAMEPIPE_UNROLL
    for (int k = 1; k < kSide; k += 2) {
      int sum = 0;
      FRAMEPIPE_UNROLL
      for (int x = 0; x < kSide / 2; ++x) sum += cosine<kSide>(k, x) * odd[x];
      coefficients[k * kStride] = sum;
    }
  }
}

template <int kSide, int kStride = 1>
FRAMEPIPE_INLINE void inverse(const int* coefficients, int* samples) {
  if constexpr (kSide == 1) {
    samples[0] = 64 * coefficients[0];
  } else {
    int even[kSide / 2];
    inverse<kSide / 2, 2 * kStride>(coefficients, even);
    FRAMEPIPE_UNROLL
    for (int x = 0; x < kSide / 2; ++x) {
      int odd = 0;
      FRAMEPIPE_UNROLL
      for (int k = 1; k < kSide; k += 2) odd += cosine<kSide>(k, x) * coefficients[k * kStride];
      samples[x] = even[x] + odd;
      samples[kSide - 1 - x] = even[x] - odd;
    }
  }
}

/// QpC (Table 8-10).
FRAMEPIPE_INLINE int chroma_qp(int qp) {
  static constexpr std::uint8_t kFrom30[14] = {29, 30, 31, 32, 33, 33, 34,
                                               34, 35, 35, 36, 36, 37, 37};
  return qp < 30 ? qp : qp < 44 ? kFrom30[qp - 30] : qp - 6;
}

/// Goes between coefficients and levels. The depth scales both sides alike, and so drops out.
class Quantizer {
 public:
  FRAMEPIPE_INLINE Quantizer(int qp, int log2) : log2_(log2), shift_(13 + qp / 6 - log2) {
    // levelScale (8.6.4.1), and 2^20 over it.
    static constexpr int kScales[6][2] = {{40, 26214}, {45, 23302}, {51, 20560},
                                          {57, 18396}, {64, 16384}, {72, 14564}};
    up_ = kScales[qp % 6][0] << (qp / 6);
    down_ = kScales[qp % 6][1];
  }

  /// Times kOne.
  FRAMEPIPE_INLINE int steps(int coefficient) const { return coefficient * down_ >> shift_; }

  FRAMEPIPE_INLINE int coefficient(int level) const {
    return clamp((level * up_ + (1 << (log2_ - 2))) >> (log2_ - 1), INT16_MIN, INT16_MAX);
  }

 private:
  int log2_;
  int shift_;
  int up_;
  int down_;
};

/// What one thread can tell of a residual's cost, from the first 8 bits of one block.
FRAMEPIPE_INLINE Residual estimate_residual(const Block& source, const Block& prediction, int qp,
                                            int bit_cost) {
  int values[64];
  int turned[64];
  subtract(source, prediction, values);
  FRAMEPIPE_UNROLL
  for (int y = 0; y < 8; ++y) forward<8, 8>(values + 8 * y, turned + y);
  FRAMEPIPE_UNROLL
  for (int x = 0; x < 8; ++x) forward<8, 8>(turned + 8 * x, values + x);
  const Quantizer quantizer(qp, kBlockLog2);
  RunEstimate run{};
  FRAMEPIPE_UNROLL
  for (int i = 0; i < 64; ++i) {
    const Place place = place_in_group(Scan::kDiagonal, i % 16);
    const int at = 8 * (place.y + i / 16 % 2 * 4) + place.x + i / 32 * 4;
    run.add(quantizer.steps(values[at] >> 11), bit_cost);
  }
  return run.settle(bit_cost);
}

/// Transforms of one size, with up to a tree's luma in all, in a team's shared memory.
struct Transforms {
  static constexpr int kMost = 32;

  struct Outcome {
    std::uint64_t groups;  ///< a bit for each that has levels
    int cost;
    int gain;  ///< how much more it would cost to have none
  };

  /// Each row has two more, so that neither rows nor columns meet in one bank.
  alignas(4) std::int16_t values[32 * 40];
  Outcome outcomes[kMost];
};

/// What a group of coefficients costs with no levels, and how much its levels save.
struct GroupTrial {
  int uncoded;
  int gain;
  int gain_as_last;  ///< where it has only its first `end` levels
  int end;
};

/// Takes some Transforms from the residual to levels, and back. A thread takes a row, a column or a
/// group. Only the transforms that have a bit in `wanted` are touched.
class TransformCoder {
 public:
  FRAMEPIPE_INLINE TransformCoder(const Team& team, Transforms& transforms, int log2,
                                  std::uint32_t wanted, int depth, int qp)
      : team_(team),
        transforms_(transforms),
        log2_(log2),
        wanted_(wanted),
        depth_(depth),
        quantizer_(qp, log2) {}

  /// Calls `body(transform, x, y, values)` for each four values of a row.
  template <typename Body>
  FRAMEPIPE_INLINE void each_row_of_four(const Body& body) const {
    each(2 * log2_ - 2, [&](int transform, int i) {
      const int x = 4 * i & ((1 << log2_) - 1);
      const int y = 4 * i >> log2_;
      body(transform, x, y, at(transform, x, y));
    });
  }

  FRAMEPIPE_INLINE static void set_residual(std::int16_t* values, Row source, Row prediction) {
    FRAMEPIPE_UNROLL
    for (int i = 0; i < 4; ++i)
      values[i] = wide_sample_of(source, i) - wide_sample_of(prediction, i);
  }

  /// Turns residuals into levels, and sets the outcomes. `trials` has room for 64.
  template <typename ScanOf>
  FRAMEPIPE_INLINE void quantize(GroupTrial* trials, int bit_cost, const ScanOf& scan_of) const {
    transform_lines</*kIsInverse=*/false, /*kIsDown=*/false>(log2_ + depth_ - 9);
    transform_lines</*kIsInverse=*/false, /*kIsDown=*/true>(log2_ + 6);
    each(groups_log2(), [&](int transform, int group) {
      CoefficientRun run{};
      each_value(transform, scan_of(transform), group, [&](int, std::int16_t& value) {
        value = run.add(quantizer_.steps(value), bit_cost);
      });
      // Such a group is sure to be coded, and without its excess no sum can overflow.
      const int excess = std::max(run.uncoded - (1 << 22), 0);
      trials[(transform << groups_log2()) + group] = {run.uncoded - excess, run.whole.gain - excess,
                                                      run.best.gain - excess, run.best.end};
    });
    each(0, [&](int transform, int) {
      settle(transform, scan_of(transform), trials + (transform << groups_log2()), bit_cost);
    });
  }

  /// Stores the levels from `levels_of(transform)` on, and turns them into a decoder's residual.
  template <typename ScanOf, typename LevelsOf>
  FRAMEPIPE_INLINE void restore(const ScanOf& scan_of, const LevelsOf& levels_of) const {
    each(groups_log2(), [&](int transform, int group) {
      const bool is_coded = (transforms_.outcomes[transform].groups >> group & 1) != 0;
      LevelGroup levels;
      each_value(transform, scan_of(transform), group, [&](int i, std::int16_t& value) {
        levels.values[i] = value;
        value = is_coded ? quantizer_.coefficient(value) : 0;
      });
      if (is_coded) levels_of(transform)[group] = levels;
    });
    transform_lines</*kIsInverse=*/true, /*kIsDown=*/true>(7);
    transform_lines</*kIsInverse=*/true, /*kIsDown=*/false>(20 - depth_);
  }

 private:
  FRAMEPIPE_INLINE int groups_log2() const { return 2 * (log2_ - 2); }

  FRAMEPIPE_INLINE std::int16_t* at(int transform, int x, int y) const {
    return transforms_.values + ((transform << log2_) + y) * ((1 << log2_) + 2) + x;
  }

  /// Calls `body(transform, part)` for each of a transform's `2^parts_log2` parts.
  template <typename Body>
  FRAMEPIPE_INLINE void each(int parts_log2, const Body& body) const {
    const int first = floor_log2(wanted_ & -wanted_);
    team_.each((floor_log2(wanted_) + 1 - first) << parts_log2, [&](int i) {
      const int transform = first + (i >> parts_log2);
      if ((wanted_ >> transform & 1) != 0) body(transform, i & ((1 << parts_log2) - 1));
    });
  }

  template <typename Body>
  FRAMEPIPE_INLINE void each_value(int transform, Scan scan, int group, const Body& body) const {
    const Place corner = place_of_group(scan, log2_, group);
    std::int16_t* values = at(transform, 4 * corner.x, 4 * corner.y);
    FRAMEPIPE_UNROLL
    for (int i = 0; i < 16; ++i) {
      const Place place = place_in_group(scan, i);
      body(i, values[place.y * ((1 << log2_) + 2) + place.x]);
    }
  }

  template <bool kIsInverse, bool kIsDown>
  FRAMEPIPE_INLINE void transform_lines(int shift) const {
    each(log2_, [&](int transform, int i) {
      std::int16_t* line = kIsDown ? at(transform, i, 0) : at(transform, 0, i);
      if (log2_ == 2) transform_line<4, kIsInverse, kIsDown>(line, shift);
      if (log2_ == 3) transform_line<8, kIsInverse, kIsDown>(line, shift);
      if (log2_ == 4) transform_line<16, kIsInverse, kIsDown>(line, shift);
      if (log2_ == 5) transform_line<32, kIsInverse, kIsDown>(line, shift);
    });
  }

  template <int kSide, bool kIsInverse, bool kIsDown>
  FRAMEPIPE_INLINE static void transform_line(std::int16_t* line, int shift) {
    constexpr int kStride = kIsDown ? kSide + 2 : 1;
    int from[kSide];
    int to[kSide];
    FRAMEPIPE_UNROLL
    for (int i = 0; i < kSide; ++i) from[i] = line[i * kStride];
    if constexpr (kIsInverse) {
      inverse<kSide>(from, to);
    } else {
      forward<kSide>(from, to);
    }
    FRAMEPIPE_UNROLL
    for (int i = 0; i < kSide; ++i) {
      const int value = (to[i] + (1 << (shift - 1))) >> shift;
      line[i * kStride] = kIsInverse ? clamp(value, INT16_MIN, INT16_MAX) : value;
    }
  }

  /// Drops the groups that do not pay, and ends the transform where going on stops paying.
  FRAMEPIPE_INLINE void settle(int transform, Scan scan, const GroupTrial* trials,
                               int bit_cost) const {
    // In sixteenths of a bit. The first group has no flag, and must code each of its zeros.
    const auto cost_of = [&](int rate) { return rate * bit_cost / 16; };
    constexpr int kFullGroupRate = 16;
    constexpr int kEmptyGroupRate = 12;
    constexpr int kEmptyFirstGroupRate = 96;
    constexpr int kLastRate = 32;
    constexpr int kLastRatePerDoubling = 12;

    Transforms::Outcome whole{};
    Transforms::Outcome best{};
    int last = 0;
    for (int group = 0; group < 1 << groups_log2(); ++group) {
      const GroupTrial trial = trials[group];
      whole.cost += trial.uncoded;
      const int empty = -cost_of(group == 0 ? kEmptyFirstGroupRate : kEmptyGroupRate);
      if (trial.end == 0) {
        whole.gain += empty;
        continue;
      }
      const std::uint64_t groups = whole.groups | std::uint64_t{1} << group;
      const int ended =
          whole.gain + trial.gain_as_last -
          cost_of(kLastRate + kLastRatePerDoubling * fixed_log2(16 * group + trial.end) / kOne);
      if (ended > best.gain) {
        best = {.groups = groups, .gain = ended};
        last = group;
      }
      const int full = trial.gain - cost_of(group == 0 ? 0 : kFullGroupRate);
      if (full > empty) whole.groups = groups;
      whole.gain += std::max(full, empty);
    }
    transforms_.outcomes[transform] = {best.groups, whole.cost - best.gain, best.gain};
    each_value(transform, scan, last, [&](int i, std::int16_t& level) {
      if (i >= trials[last].end) level = 0;
    });
  }

  const Team& team_;
  Transforms& transforms_;
  int log2_;
  std::uint32_t wanted_;
  int depth_;
  Quantizer quantizer_;
};

}  // namespace framepipe::encode::h26x::hevc
