#pragma once

// Turns one transform's levels into bins (7.3.8.11, 9.3.3 and 9.3.4.2).

#include <cstdint>

#include "encode/h26x/bins.h"
#include "encode/h26x/hevc/contexts.h"
#include "encode/h26x/hevc/scan.h"

namespace framepipe::encode::h26x::hevc {

template <typename Output>
class ResidualBinarizer : BinWriter<Output> {
 public:
  FRAMEPIPE_INLINE ResidualBinarizer(Output& output, bool is_luma, int log2, Scan scan)
      : BinWriter<Output>(output), is_luma_(is_luma), log2_(log2), scan_(scan) {}

  /// `groups` has a bit for each that has levels, and there is at least one.
  FRAMEPIPE_INLINE void residual_coding(const LevelGroup* levels, std::uint64_t groups) {
    const int last = groups >> 32 != 0 ? 32 + floor_log2(groups >> 32) : floor_log2(groups);
    std::uint64_t seen =
        0;  // the groups with levels so far, by 8 times their row plus their column
    for (int group = last; group >= 0; --group) {
      const Place corner = place_of_group(scan_, log2_, group);
      const int right = corner.x < 7 ? seen >> (8 * corner.y + corner.x + 1) & 1 : 0;
      const int below = corner.y < 7 ? seen >> (8 * corner.y + corner.x + 8) & 1 : 0;
      const bool is_coded = (groups >> group & 1) != 0;
      const bool has_flag = group > 0 && group < last;
      if (has_flag && !put(context::kGroup + (right | below) + (is_luma_ ? 0 : 2), is_coded))
        continue;
      seen |= std::uint64_t{1} << (8 * corner.y + corner.x);

      const int significant = is_coded ? significant_in(levels[group]) : 0;
      int start = 15;
      if (group == last) {
        start = floor_log2(significant);
        const Place place = place_in_group(scan_, start--);
        last_position(4 * corner.x + place.x, 4 * corner.y + place.y);
      }
      // A group that is flagged has some level, so with no other the first needs no flag.
      for (int i = start; i >= (has_flag && significant == 1 ? 1 : 0); --i) {
        put(context::kSignificant + (is_luma_ ? 0 : 27) +
                significance_context(group, i, right, below),
            (significant >> i & 1) != 0);
      }
      if (is_coded) group_levels(levels[group].values, significant, group);
    }
  }

 private:
  using BinWriter<Output>::put;
  using BinWriter<Output>::unary;
  using BinWriter<Output>::exp_golomb;
  using BinWriter<Output>::fixed_length;

  /// A bit for each level that is not 0. The copy is read in two loads.
  FRAMEPIPE_INLINE static int significant_in(LevelGroup levels) {
    int bits = 0;
    FRAMEPIPE_UNROLL
    for (int i = 0; i < 16; ++i) bits |= (levels.values[i] != 0 ? 1 : 0) << i;
    return bits;
  }

  FRAMEPIPE_INLINE void last_position(int x, int y) {
    const auto place = [&](int axis) { return (axis == 0) == (scan_ != Scan::kVertical) ? x : y; };
    const auto suffix_bits = [](int value) { return value < 4 ? 0 : floor_log2(value) - 1; };
    const int offset = is_luma_ ? 3 * (log2_ - 2) + ((log2_ - 1) >> 2) : 15;
    const int shift = is_luma_ ? (log2_ + 1) >> 2 : log2_ - 2;
    FRAMEPIPE_NO_UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      const int bits = suffix_bits(place(axis));
      unary(2 * bits + (place(axis) >> bits), 2 * log2_ - 1, [&](int i) {
        return (axis == 0 ? context::kLastX : context::kLastY) + offset + (i >> shift);
      });
    }
    FRAMEPIPE_NO_UNROLL
    for (int axis = 0; axis < 2; ++axis) fixed_length(place(axis), suffix_bits(place(axis)));
  }

  /// sigCtx (9.3.4.2.5).
  FRAMEPIPE_INLINE int significance_context(int group, int i, int right, int below) const {
    const auto [x, y] = place_in_group(scan_, i);
    if (log2_ == 2) return static_cast<int>(0x8877886654325410 >> (16 * y + 4 * x) & 15);
    if (group == 0 && i == 0) return 0;
    const int nearness = right != 0 && below != 0 ? 2
                         : right != 0             ? std::max(2 - y, 0)
                         : below != 0             ? std::max(2 - x, 0)
                                                  : std::max(2 - (x + y + 1) / 2, 0);
    if (!is_luma_) return nearness + (log2_ == 3 ? 9 : 12);
    return nearness + (group > 0 ? 3 : 0) + (log2_ > 3 ? 21 : scan_ == Scan::kDiagonal ? 9 : 15);
  }

  FRAMEPIPE_INLINE void group_levels(const std::int16_t* levels, int significant, int group) {
    constexpr int kFlagged = 8;  // how many levels have a flag for being above 1
    const auto each_level = [&](int most, const auto& body) {
      int left = significant;
      for (int count = 0; count < most && left != 0; ++count) {
        const int i = floor_log2(left);
        left ^= 1 << i;
        body(count, static_cast<int>(levels[i]));
      }
    };
    const int set = (is_luma_ ? (group > 0 ? 2 : 0) : 4) + (first_above_one_ != 0 ? 1 : 0);
    first_above_one_ = 0;
    each_level(kFlagged, [&](int count, int level) {
      const int run = first_above_one_ != 0 ? 0 : std::min(count + 1, 3);
      if (put(context::kAboveOne + 4 * set + run, magnitude(level) > 1) && first_above_one_ == 0)
        first_above_one_ = magnitude(level);
    });
    if (first_above_one_ != 0) put(context::kAboveTwo + set, first_above_one_ > 2);
    each_level(16, [&](int, int level) { put(kBypassContext, level < 0); });

    int rice = 0;
    int flagged_base = 3;
    each_level(16, [&](int count, int level) {
      const int size = magnitude(level);
      const int base = count < kFlagged ? flagged_base : 1;
      if (size > 1) flagged_base = 2;
      if (size < base) return;
      coeff_abs_level_remaining(size - base, rice);
      if (size > 3 << rice) rice = std::min(rice + 1, 4);
    });
  }

  /// 9.3.3.11.
  FRAMEPIPE_INLINE void coeff_abs_level_remaining(int value, int rice) {
    constexpr int kLongestPrefix = 4;
    unary(value >> rice, kLongestPrefix, [](int) { return kBypassContext; });
    if (value >> rice < kLongestPrefix) return fixed_length(value, rice);
    exp_golomb(value - (kLongestPrefix << rice), rice + 1);
  }

  bool is_luma_;
  int log2_;
  Scan scan_;
  int first_above_one_ = 0;  ///< of the flagged levels in the last group that had any; or 0
};

}  // namespace framepipe::encode::h26x::hevc
