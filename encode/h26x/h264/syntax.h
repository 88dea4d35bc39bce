#pragma once

// Turns macroblocks into bins (7.3.4, 7.3.5, 9.3.2 and 9.3.3.1).

#include "encode/h26x/bins.h"
#include "encode/h26x/h264/contexts.h"
#include "encode/h26x/h264/intra_prediction.h"

namespace framepipe::encode::h26x::h264 {

/// The grid is the rows.
struct FindLastQps : PictureSet {
  FRAMEPIPE_HD void operator()(int y, int, int index) const {
    const PictureView& picture = pictures[index];
    int qp = PictureView::kNoQp;
    for (int x = columns - 1; x >= 0 && qp == PictureView::kNoQp; --x)
      qp = picture.coded_qps[address(x, y)];
    picture.last_qps[y] = qp;
  }
};

/// A macroblock with no residual keeps the quantizer of the one before it (7.4.5).
struct InheritQps : PictureSet {
  FRAMEPIPE_HD void operator()(int x, int y, int index) const {
    const PictureView& picture = pictures[index];
    int qp = PictureView::kNoQp;
    for (int i = x; i >= 0 && qp == PictureView::kNoQp; --i) qp = picture.coded_qps[address(i, y)];
    for (int i = y - 1; i >= 0 && qp == PictureView::kNoQp; --i) qp = picture.last_qps[i];
    picture.effective_qps[address(x, y)] = qp == PictureView::kNoQp ? picture.slice_qp : qp;
  }
};

/// Gives `Output` each bin of one macroblock. The methods have the names of the syntax elements.
template <typename Output>
class Binarizer : BinWriter<Output> {
 public:
  FRAMEPIPE_INLINE Binarizer(const PictureSet& set, const PictureView& picture, int x, int y,
                             Output& output)
      : BinWriter<Output>(output),
        set_(set),
        picture_(picture),
        x_(x),
        y_(y),
        at_(set.address(x, y)),
        own_(picture.macroblocks[at_]),
        left_(x > 0 ? &own_ - 1 : nullptr),
        above_(y > 0 ? &own_ - set.columns : nullptr) {}

  FRAMEPIPE_INLINE void slice_data() {
    if (picture_.type != PictureType::kI) {
      put((picture_.type == PictureType::kP ? context::kSkipP : context::kSkipB) +
              count_neighbours([](const Macroblock& other) { return !other.is_skipped(); }),
          own_.is_skipped());
    }
    if (!own_.is_skipped()) macroblock_layer();
    put(kTerminateContext, at_ + 1 == set_.columns * set_.rows);
  }

 private:
  using BinWriter<Output>::put;
  using BinWriter<Output>::unary;
  using BinWriter<Output>::exp_golomb;

  /// The sum of `test` over the macroblocks to the left and above, the second times `weight`.
  template <typename Test>
  FRAMEPIPE_INLINE int count_neighbours(const Test& test, int weight = 1) const {
    return (left_ != nullptr && test(*left_) ? 1 : 0) +
           (above_ != nullptr && test(*above_) ? weight : 0);
  }

  /// `value(macroblock, block)` of the blocks to the left of and above one of four, the second
  /// times `weight`. A block outside the picture gives `outside`.
  template <typename Value>
  FRAMEPIPE_INLINE int sum_beside(int block, int weight, int outside, const Value& value) const {
    const Macroblock* left = block % 2 != 0 ? &own_ : left_;
    const Macroblock* above = block / 2 != 0 ? &own_ : above_;
    return (left != nullptr ? value(*left, block ^ 1) : outside) +
           (above != nullptr ? value(*above, block ^ 2) : outside) * weight;
  }

  FRAMEPIPE_INLINE bool is_intra() const { return own_.shape == Shape::kIntra; }
  FRAMEPIPE_INLINE Motion motion(int quadrant) const {
    return picture_.output.motion[4 * at_ + quadrant];
  }

  FRAMEPIPE_INLINE void macroblock_layer() {
    if (picture_.type == PictureType::kI) put(context::kTypeI, false);
    if (picture_.type == PictureType::kP) mb_type_in_p();
    if (picture_.type == PictureType::kB) mb_type_in_b();
    if (is_intra()) {
      transform_size_8x8_flag();
      intra_pred_modes();
    } else if (own_.shape != Shape::kDerived || picture_.type == PictureType::kP) {
      FRAMEPIPE_NO_UNROLL
      for (int i = 0; i < 16; ++i) {
        const int quadrant = i / 2 % 4;
        if (partition_start(own_.shape, quadrant) == quadrant && motion(quadrant).uses(i / 8))
          mvd(quadrant, i / 8, i % 2);
      }
    }
    coded_block_pattern();
    if (!is_intra() && own_.luma_pattern() != 0) transform_size_8x8_flag();
    if (!own_.has_residual()) return;
    mb_qp_delta();
    residual();
  }

  /// Table 9-37.
  FRAMEPIPE_INLINE void mb_type_in_p() {
    if (put(context::kTypeP, is_intra())) {
      put(context::kTypeP + 3, false);
    } else if (put(context::kTypeP + 1, own_.shape == Shape::k16x8 || own_.shape == Shape::k8x16)) {
      put(context::kTypeP + 3, own_.shape == Shape::k16x8);
    } else if (put(context::kTypeP + 2, own_.shape == Shape::k8x8)) {
      for (int i = 0; i < 4; ++i) put(context::kSubTypeP, true);
    }
  }

  FRAMEPIPE_INLINE void mb_type_in_b() {
    const auto is_explicit = [](const Macroblock& other) { return other.shape != Shape::kDerived; };
    if (!put(context::kTypeB + count_neighbours(is_explicit), is_explicit(own_))) return;
    const int first = motion(0).lists();
    if (!put(context::kTypeB + 3, own_.shape != Shape::k16x16 || first == 3)) {
      put(context::kTypeB + 5, first == 2);
      return;
    }
    // The mb_type of 16x8, by the lists of each partition (Table 7-14). That of 8x16 is the next.
    static constexpr std::uint8_t kTypes[3][3] = {{4, 8, 12}, {10, 6, 14}, {16, 18, 20}};
    const int type = is_intra()                    ? 0
                     : own_.shape == Shape::k16x16 ? 3
                                                   : kTypes[first - 1][motion(3).lists() - 1] +
                                                         (own_.shape == Shape::k8x16 ? 1 : 0);
    const int code = is_intra() ? 13 : type == 11 ? 14 : type < 11 ? type - 3 : type + 4;
    const int length = type > 11 ? 5 : 4;
    for (int i = 1; i <= length; ++i)
      put(context::kTypeB + (i == 1 ? 4 : 5), (code >> (length - i) & 1) != 0);
    if (is_intra()) put(context::kTypeB + 5, false);
  }

  FRAMEPIPE_INLINE void transform_size_8x8_flag() {
    const auto has_flag = [](const Macroblock& other) {
      return other.shape == Shape::kIntra || other.luma_pattern() != 0;
    };
    put(context::kTransformSize + count_neighbours(has_flag), true);
  }

  FRAMEPIPE_INLINE void intra_pred_modes() {
    FRAMEPIPE_NO_UNROLL
    for (int quadrant = 0; quadrant < 4; ++quadrant) {
      const int mode = own_.intra_modes[quadrant];
      const int predicted = predicted_mode(set_, picture_, x_, y_, quadrant, own_.intra_modes);
      if (put(context::kIntraMode, mode == predicted)) continue;
      const int remainder = mode > predicted ? mode - 1 : mode;
      for (int bit = 0; bit < 3; ++bit) put(context::kIntraMode + 1, (remainder >> bit & 1) != 0);
    }
    const int first = count_neighbours([](const Macroblock& other) {
      return other.shape == Shape::kIntra && other.chroma_mode != 0;
    });
    unary(own_.chroma_mode, 3, [&](int i) { return context::kChromaMode + (i == 0 ? first : 3); });
  }

  FRAMEPIPE_INLINE void mvd(int quadrant, int list, int axis) {
    constexpr int kCutoff = 9;
    const auto part = [&](const Macroblock& macroblock, int i) -> int {
      return axis == 0 ? macroblock.mvd[i][list].x : macroblock.mvd[i][list].y;
    };
    const int near = sum_beside(quadrant, 1, 0, [&](const Macroblock& other, int i) {
      return other.is_skipped() ? 0 : magnitude(part(other, i));
    });
    const int first = near < 3 ? 0 : near <= 32 ? 1 : 2;
    const int value = part(own_, quadrant);
    unary(magnitude(value), kCutoff,
          [&](int i) { return context::kMvd + 7 * axis + (i == 0 ? first : std::min(i + 2, 6)); });
    if (magnitude(value) >= kCutoff) exp_golomb(magnitude(value) - kCutoff, 3);
    if (value != 0) put(kBypassContext, value < 0);
  }

  FRAMEPIPE_INLINE void coded_block_pattern() {
    const auto is_empty = [](const Macroblock& other, int i) {
      return other.luma_ends[i] == 0 ? 1 : 0;
    };
    for (int i = 0; i < 4; ++i)
      put(context::kPattern + sum_beside(i, 2, 0, is_empty), own_.luma_ends[i] != 0);
    unary(own_.chroma_pattern(), 2, [&](int i) {
      return context::kPattern + 4 + 4 * i +
             count_neighbours([&](const Macroblock& other) { return other.chroma_pattern() > i; },
                              2);
    });
  }

  FRAMEPIPE_INLINE void mb_qp_delta() {
    constexpr int kSpan = kMaxQp + 1;
    const auto qp_at = [&](int at) -> int {
      return at < 0 ? picture_.slice_qp : picture_.effective_qps[at];
    };
    const int delta = (qp_at(at_) - qp_at(at_ - 1) + kSpan + kSpan / 2) % kSpan - kSpan / 2;
    const int first = qp_at(at_ - 1) != qp_at(at_ - 2) ? 1 : 0;
    unary(delta > 0 ? 2 * delta - 1 : -2 * delta, INT32_MAX,
          [&](int i) { return context::kQpDelta + (i == 0 ? first : std::min(i + 1, 3)); });
  }

  FRAMEPIPE_INLINE void residual() {
    const Levels* levels = picture_.levels + 6 * at_;
    FRAMEPIPE_NO_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (own_.luma_ends[i] != 0) residual_block<64>(levels[i].values, own_.luma_ends[i]);
    }
    const int outside = is_intra() ? 1 : 0;
    FRAMEPIPE_NO_UNROLL
    for (int plane = 0; plane < (own_.chroma_pattern() > 0 ? 2 : 0); ++plane) {
      const auto has_dc = [&](const Macroblock& other, int) {
        return other.chroma_coded[plane] / Macroblock::kChromaDc;
      };
      if (put(context::kCodedBlock + sum_beside(0, 2, outside, has_dc), has_dc(own_, 0) != 0))
        residual_block<4>(levels[4 + plane].values, 4);
    }
    FRAMEPIPE_NO_UNROLL
    for (int i = 0; i < (own_.chroma_pattern() > 1 ? 8 : 0); ++i) {
      const auto has_ac = [&](const Macroblock& other, int block) {
        return other.chroma_coded[i / 4] >> block & 1;
      };
      if (put(context::kCodedBlock + 4 + sum_beside(i % 4, 2, outside, has_ac),
              has_ac(own_, i % 4) != 0))
        residual_block<15>(levels[4 + i / 4].values + 16 * (i % 4) + 1, 15);
    }
  }

  /// `kCount` tells luma, chroma DC and chroma AC apart. No level lies at or past `end`.
  template <int kCount>
  FRAMEPIPE_INLINE void residual_block(const std::int16_t* levels, int end) {
    constexpr int kCutoff = 14;
    constexpr context::BlockContexts kContexts = kCount == 64  ? context::kLuma
                                                 : kCount == 4 ? context::kChromaDc
                                                               : context::kChromaAc;
    const auto level_at = [&](int i) -> int { return levels[kCount == 4 ? 16 * i : i]; };
    while (level_at(end - 1) == 0) --end;
    for (int i = 0; i < std::min(end, kCount - 1); ++i) {
      const context::PlaceOffsets offsets =
          kCount == 64 ? context::luma_offsets(i) : context::PlaceOffsets(i, i);
      if (put(kContexts.significant + offsets.significant, level_at(i) != 0))
        put(kContexts.last + offsets.last, i + 1 == end);
    }
    int ones = 0;
    int larger = 0;
    for (int i = end - 1; i >= 0; --i) {
      const int level = level_at(i);
      if (level == 0) continue;
      const int first = larger > 0 ? 0 : std::min(1 + ones, 4);
      const int later = 5 + std::min(larger, kCount == 4 ? 3 : 4);
      const int excess = magnitude(level) - 1;
      unary(excess, kCutoff, [&](int bin) { return kContexts.level + (bin == 0 ? first : later); });
      if (excess >= kCutoff) exp_golomb(excess - kCutoff, 0);
      put(kBypassContext, level < 0);
      ones += excess == 0 ? 1 : 0;
      larger += excess == 0 ? 0 : 1;
    }
  }

  const PictureSet& set_;
  const PictureView& picture_;
  int x_;
  int y_;
  int at_;
  const Macroblock& own_;
  const Macroblock* left_;  ///< null outside the picture
  const Macroblock* above_;
};

template <typename Output>
FRAMEPIPE_INLINE void binarize(const PictureSet& set, const PictureView& picture, int /*stream*/,
                               int unit, Output& output) {
  Binarizer<Output>(set, picture, unit % set.columns, unit / set.columns, output).slice_data();
}

}  // namespace framepipe::encode::h26x::h264
