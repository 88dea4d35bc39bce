#pragma once

// Turns coding trees into bins (7.3.8, 9.3.3 and 9.3.4.2).

#include <cstdint>

#include "encode/h26x/hevc/intra_prediction.h"
#include "encode/h26x/hevc/residual_coding.h"

namespace framepipe::encode::h26x::hevc {

/// Gives `Output` the bins of one cell, which for a unit or a transform of a whole tree is the
/// first. The methods have the names of the syntax elements.
template <typename Output>
class Binarizer : BinWriter<Output> {
 public:
  FRAMEPIPE_INLINE Binarizer(const PictureSet& set, const PictureView& picture, int x, int y,
                             int cell, Output& output)
      : BinWriter<Output>(output),
        set_(set),
        picture_(picture),
        output_(output),
        x_(x),
        y_(y),
        cell_(cell),
        tree_(picture.trees[set.tree_address(x, y)]),
        unit_log2_(tree_.unit_log2[cell]),
        log2_(tree_.transform_log2[cell]) {}

  FRAMEPIPE_INLINE void slice_segment_data() {
    const int cells = set_.cells_of(x_, y_);
    if ((cells >> cell_ & 1) != 0) {
      if (cell_ == 0 && cells == 15) split_cu_flag(kTreeLog2);
      if (unit_log2_ < kTreeLog2) split_cu_flag(kCellLog2);
      for (int block = 4 * cell_; block < 4 * cell_ + 4; ++block) {
        if (starts(block, unit_log2_)) coding_unit(block);
        if (starts(block, log2_) && (is_intra() || tree_.has_residual(block, unit_log2_)))
          transform_tree(block);
      }
    }
    if (cell_ < 3) return;
    // end_of_slice_segment_flag, and then end_of_subset_one_bit.
    const bool ends_row = x_ + 1 == set_.tree_columns();
    if (!put(kTerminateContext, ends_row && y_ + 1 == set_.tree_rows()) && ends_row)
      put(kTerminateContext, true);
  }

 private:
  using BinWriter<Output>::put;
  using BinWriter<Output>::unary;
  using BinWriter<Output>::exp_golomb;
  using BinWriter<Output>::fixed_length;

  FRAMEPIPE_INLINE static bool starts(int block, int log2) {
    return (block & (blocks_in(log2) - 1)) == 0;
  }
  FRAMEPIPE_INLINE bool is_intra() const { return tree_.is_intra(cell_); }

  /// How many of the blocks to the left of and above `block` pass `test(tree, cell)`.
  template <typename Test>
  FRAMEPIPE_INLINE int count_neighbours(int block, const Test& test) const {
    const int column = column_of(block);
    const int row = row_of(block);
    const bool left = (column > 0 || x_ > 0) &&
                      test((&tree_)[column > 0 ? 0 : -1], block_at(column - 1, row) / 4);
    const bool above = (row > 0 || y_ > 0) && test((&tree_)[row > 0 ? 0 : -set_.tree_columns()],
                                                   block_at(column, row - 1) / 4);
    return (left ? 1 : 0) + (above ? 1 : 0);
  }

  FRAMEPIPE_INLINE void split_cu_flag(int log2) {
    const auto is_split = [&](const CodingTree& tree, int cell) {
      return tree.unit_log2[cell] < log2;
    };
    put(context::kSplitUnit + count_neighbours(4 * cell_, is_split), is_split(tree_, cell_));
  }

  /// Up to its transform tree.
  FRAMEPIPE_INLINE void coding_unit(int block) {
    if (picture_.type != PictureType::kI) {
      const auto is_skipped = [](const CodingTree& tree, int cell) {
        return tree.is_skipped(cell);
      };
      if (put(context::kSkip + count_neighbours(block, is_skipped), is_skipped(tree_, cell_)))
        return merge_idx();
      put(context::kPredMode, is_intra());
    }
    if (!is_intra() || unit_log2_ == kBlockLog2) put(context::kPartMode, true);
    if (is_intra()) return intra_pred_modes(block);
    if (put(context::kMerge, tree_.motion[cell_].is_merged())) return merge_idx();
    prediction_unit();
    put(context::kRootCbf, tree_.has_residual(block, unit_log2_));
  }

  FRAMEPIPE_INLINE void merge_idx() {
    unary(tree_.motion[cell_].merge_index, kMergeCandidates - 1,
          [](int i) { return i == 0 ? context::kMergeIndex : kBypassContext; });
  }

  FRAMEPIPE_INLINE void intra_pred_modes(int block) {
    const LikelyModes likely(set_, picture_, x_, y_, block);
    const int mode = tree_.intra_modes[block];
    if (put(context::kLikelyMode, likely.index_of(mode) >= 0)) {
      unary(likely.index_of(mode), 2, [](int) { return kBypassContext; });
    } else {
      fixed_length(likely.remainder_of(mode), 5);
    }
    put(context::kChromaMode, false);  // the same as luma
  }

  FRAMEPIPE_INLINE void prediction_unit() {
    const Motion motion = picture_.output.motion[set_.cell_address(x_, y_, cell_)];
    const CodedMotion& coded = tree_.motion[cell_];
    if (picture_.type == PictureType::kB &&
        !put(context::kLists + kTreeLog2 - unit_log2_, motion.lists() == 3))
      put(context::kLists + 4, motion.uses(1));
    FRAMEPIPE_NO_UNROLL
    for (int list = 0; list < 2; ++list) {
      if (!motion.uses(list)) continue;
      mvd_coding(coded.mvd[list]);
      put(context::kPredictor, (coded.predictors >> list & 1) != 0);
    }
  }

  FRAMEPIPE_INLINE void mvd_coding(Vector mvd) {
    const auto part = [&](int axis) -> int { return axis == 0 ? mvd.x : mvd.y; };
    for (int axis = 0; axis < 2; ++axis) put(context::kMvd, part(axis) != 0);
    for (int axis = 0; axis < 2; ++axis) {
      if (part(axis) != 0) put(context::kMvd + 1, magnitude(part(axis)) > 1);
    }
    FRAMEPIPE_NO_UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      if (magnitude(part(axis)) > 1) exp_golomb(magnitude(part(axis)) - 2, 1);
      if (part(axis) != 0) put(kBypassContext, part(axis) < 0);
    }
  }

  /// The nodes that start at `block`, down to its transform, and that transform.
  FRAMEPIPE_INLINE void transform_tree(int block) {
    const auto cbf = [&](int plane, int log2) { return tree_.groups_in(plane, block, log2) != 0; };
    for (int log2 = unit_log2_; log2 >= log2_; --log2) {
      if (!starts(block, log2)) continue;
      const int depth = unit_log2_ - log2;
      if (!is_intra() && depth < 2) put(context::kSplitTransform + kTreeLog2 - log2, log2 > log2_);
      for (int plane = 1; plane < 3; ++plane) {
        if (depth == 0 || cbf(plane, log2 + 1)) put(context::kChromaCbf + depth, cbf(plane, log2));
      }
    }
    const bool is_root = log2_ == unit_log2_;
    if (is_intra() || !is_root || cbf(1, log2_) || cbf(2, log2_))
      put(context::kLumaCbf + (is_root ? 1 : 0), cbf(0, log2_));
    if (tree_.has_residual(block, log2_)) transform_unit(block);
  }

  FRAMEPIPE_INLINE void transform_unit(int block) {
    const auto before = [&](int plane) {
      return tree_.groups[plane] &
             ((std::uint64_t{1} << CodingTree::first_group(plane, block)) - 1);
    };
    if ((before(0) | before(1) | before(2)) == 0) cu_qp_delta();
    const LevelGroup* levels = picture_.levels + CodingTree::kGroups * set_.tree_address(x_, y_);
    const Scan scan = is_intra() ? intra_scan(tree_.intra_modes[block], log2_) : Scan::kDiagonal;
    FRAMEPIPE_NO_UNROLL
    for (int plane = 0; plane < 3; ++plane) {
      const std::uint64_t groups = tree_.groups_in(plane, block, log2_);
      if (groups == 0) continue;
      ResidualBinarizer<Output>(output_, plane == 0, plane == 0 ? log2_ : log2_ - 1, scan)
          .residual_coding(levels + CodingTree::first_levels(plane, block), groups);
    }
  }

  FRAMEPIPE_INLINE void cu_qp_delta() {
    constexpr int kLongestPrefix = 5;
    const int span = kMaxQp + 1 + 6 * (set_.depth - 8);
    const int delta = (tree_.qp - tree_.predicted_qp + span + span / 2) % span - span / 2;
    unary(magnitude(delta), kLongestPrefix,
          [](int i) { return context::kQpDelta + (i == 0 ? 0 : 1); });
    if (magnitude(delta) >= kLongestPrefix) exp_golomb(magnitude(delta) - kLongestPrefix, 0);
    if (delta != 0) put(kBypassContext, delta < 0);
  }

  const PictureSet& set_;
  const PictureView& picture_;
  Output& output_;
  int x_;
  int y_;
  int cell_;
  const CodingTree& tree_;
  int unit_log2_;
  int log2_;  ///< of the cell's transforms
};

template <typename Output>
FRAMEPIPE_INLINE void binarize(const PictureSet& set, const PictureView& picture, int stream,
                               int unit, Output& output) {
  Binarizer<Output>(set, picture, unit / 4, stream, unit % 4, output).slice_segment_data();
}

}  // namespace framepipe::encode::h26x::hevc
