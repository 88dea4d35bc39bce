#pragma once

// The residual of the inter units. Their motion is settled, and that is all that they take from
// their neighbours, so every tree has a team at once.

#include <cstdint>

#include "encode/h26x/hevc/inter_prediction.h"
#include "encode/h26x/hevc/transform.h"

namespace framepipe::encode::h26x::hevc {

/// Any residual brings flags and a quantizer to code, and takes away the chance to skip.
FRAMEPIPE_INLINE int residual_overhead(const PictureView& picture, bool is_merged) {
  return (is_merged ? 8 : 5) * picture.bit_cost;
}

/// Luma is quantized at several sizes of transform, and each cell keeps the cheapest. Chroma
/// follows.
class InterCoder {
 public:
  struct Shared {
    union {
      Transforms sizes[3];
      std::int16_t filtered[64 * TreePredictor<8>::kRows];
    };
    GroupTrial trials[64];
    TreeSamples samples;
    Motion motion[4];
    CodingTree tree;
    int coded_cells;  ///< a bit for each whose unit's residual pays, in the planes at hand
  };

  FRAMEPIPE_INLINE InterCoder(const PictureSet& set, const PictureView& picture, const Team& team,
                              Shared& shared, int x, int y)
      : set_(set),
        picture_(picture),
        team_(team),
        shared_(shared),
        x_(x),
        y_(y),
        at_(set.tree_address(x, y)),
        cells_(set.cells_of(x, y) & ~picture.trees[at_].intra_cells) {}

  FRAMEPIPE_INLINE void code() const {
    if (cells_ == 0) return;
    team_.each(4, [&](int cell) {
      shared_.motion[cell] = has(cells_, cell)
                                 ? picture_.output.motion[set_.cell_address(x_, y_, cell)]
                                 : Motion::marked(Motion::kUnused);
      if (cell == 0) shared_.tree = picture_.trees[at_];
    });
    FRAMEPIPE_NO_UNROLL
    for (int list = 0; list < picture_.list_count(); ++list) {
      predict<8>(list);
      predict<4>(list);
    }
    FRAMEPIPE_NO_UNROLL
    for (int pass = 0; pass < 2; ++pass) {
      const bool is_chroma = pass == 1;
      FRAMEPIPE_NO_UNROLL
      for (int log2 = kTreeLog2; log2 >= kBlockLog2; --log2)
        quantize({is_chroma, log2}, is_chroma ? cells_at(log2) : cells_to_try(log2));
      team_.each(1, [&](int) {
        if (!is_chroma) choose_sizes();
        keep_what_pays(is_chroma);
      });
      FRAMEPIPE_NO_UNROLL
      for (int log2 = kBlockLog2; log2 <= kTreeLog2; ++log2)
        restore({is_chroma, log2}, cells_at(log2) & shared_.coded_cells);
    }
    team_.each(32 * 48 / 4, [&](int i) { store(i); });
  }

 private:
  /// The tree's luma, or both its chroma planes, cut into transforms of one size.
  struct Cut {
    bool is_chroma;
    int log2;  ///< in luma

    FRAMEPIPE_HD int count_log2() const { return 2 * (kTreeLog2 - log2); }
    FRAMEPIPE_HD int plane(int transform) const {
      return is_chroma ? 1 + (transform >> count_log2()) : 0;
    }
    FRAMEPIPE_HD int block(int transform) const { return transform * blocks_in(log2) & 15; }
    FRAMEPIPE_HD int side() const { return is_chroma ? 4 : 8; }  ///< of a block

    /// A bit for each transform that starts in one of `cells`.
    FRAMEPIPE_HD std::uint32_t transforms_in(int cells) const {
      const std::uint32_t spread =
          (cells & 1) | (cells & 2) << 3 | (cells & 4) << 6 | (cells & 8) << 9;
      const std::uint32_t plane = log2 == kTreeLog2   ? cells & 1
                                  : log2 == kCellLog2 ? cells
                                                      : 15 * spread;
      return is_chroma ? plane | plane << (1 << count_log2()) : plane;
    }
  };

  FRAMEPIPE_INLINE static bool has(int cells, int cell) { return (cells >> cell & 1) != 0; }
  FRAMEPIPE_INLINE bool is_one_unit() const {
    return has(cells_, 0) && shared_.tree.unit_log2[0] == kTreeLog2;
  }

  /// Larger transforms are tried first, and one is split only if it has something to code, and
  /// has done better than the one before.
  FRAMEPIPE_INLINE int cells_to_try(int log2) const {
    if (log2 == kTreeLog2) return is_one_unit() ? cells_ : 0;
    if (is_one_unit() && transforms(kTreeLog2).outcomes[0].groups == 0) return 0;
    if (log2 == kCellLog2) return cells_;
    int cells = 0;
    int cost = 0;
    for (int i = 0; i < 4; ++i) {
      if (!has(cells_, i)) continue;
      const Transforms::Outcome& outcome = transforms(kCellLog2).outcomes[i];
      cells |= (outcome.groups != 0 ? 1 : 0) << i;
      cost += outcome.cost;
    }
    const bool has_lost = is_one_unit() && cost > transforms(kTreeLog2).outcomes[0].cost;
    return has_lost || set_.effort == Effort::kUltrafast ? 0 : cells;
  }

  FRAMEPIPE_INLINE int cells_at(int log2) const {
    int cells = 0;
    for (int i = 0; i < 4; ++i) cells |= (shared_.tree.transform_log2[i] == log2 ? 1 : 0) << i;
    return cells & cells_;
  }

  FRAMEPIPE_INLINE Transforms& transforms(int log2) const {
    return shared_.sizes[log2 - kBlockLog2];
  }

  FRAMEPIPE_INLINE TransformCoder coder_of(Cut cut, int cells) const {
    return {team_,
            transforms(cut.log2),
            cut.is_chroma ? cut.log2 - 1 : cut.log2,
            cut.transforms_in(cells),
            set_.depth,
            cut.is_chroma ? chroma_qp(shared_.tree.qp) : shared_.tree.qp};
  }

  template <int kTaps>
  FRAMEPIPE_INLINE void predict(int list) const {
    TreePredictor<kTaps>{set_, picture_, x_, y_, shared_.motion, shared_.filtered, shared_.samples}
        .predict(team_, list);
  }

  FRAMEPIPE_INLINE void quantize(Cut cut, int cells) const {
    if (cells == 0) return;
    const TransformCoder coder = coder_of(cut, cells);
    coder.each_row_of_four([&](int transform, int x, int y, std::int16_t* values) {
      const int plane = cut.plane(transform);
      x += cut.side() * column_of(cut.block(transform));
      y += cut.side() * row_of(cut.block(transform));
      TransformCoder::set_residual(
          values,
          set_.source_row(picture_, plane, 4 * cut.side() * x_ + x, 4 * cut.side() * y_ + y),
          load_aligned<Row>(shared_.samples.at(plane, x, y)));
    });
    coder.quantize(shared_.trials, picture_.bit_cost, [](int) { return Scan::kDiagonal; });
  }

  FRAMEPIPE_INLINE void choose_sizes() const {
    const int split_cost = 4 * picture_.bit_cost;
    int total = 4 * picture_.bit_cost;
    const int tried = cells_to_try(kCellLog2);
    const int tried_split = cells_to_try(kBlockLog2);
    for (int cell = 0; cell < 4; ++cell) {
      if (!has(tried, cell)) continue;
      const int whole = transforms(kCellLog2).outcomes[cell].cost;
      int split = INT32_MAX;
      if (has(tried_split, cell)) {
        split = split_cost;
        for (int i = 0; i < 4; ++i) split += transforms(kBlockLog2).outcomes[4 * cell + i].cost;
      }
      shared_.tree.transform_log2[cell] = split < whole ? kBlockLog2 : kCellLog2;
      total += std::min(split, whole);
    }
    if (is_one_unit() && (tried == 0 || transforms(kTreeLog2).outcomes[0].cost <= total)) {
      for (std::uint8_t& log2 : shared_.tree.transform_log2) log2 = kTreeLog2;
    }
  }

  /// Calls `body(plane, block, outcome)` for each chosen transform that starts in one of `cells`.
  template <typename Body>
  FRAMEPIPE_INLINE void each_outcome(bool is_chroma, int cells, const Body& body) const {
    for (int log2 = kBlockLog2; log2 <= kTreeLog2; ++log2) {
      const Cut cut{is_chroma, log2};
      for (std::uint32_t left = cut.transforms_in(cells & cells_at(log2)); left != 0;
           left &= left - 1) {
        const int transform = floor_log2(left & -left);
        body(cut.plane(transform), cut.block(transform), transforms(log2).outcomes[transform]);
      }
    }
  }

  FRAMEPIPE_INLINE void keep_what_pays(bool is_chroma) const {
    CodingTree& tree = shared_.tree;
    shared_.coded_cells = 0;
    for (int first = 0; first < (is_one_unit() ? 1 : 4); ++first) {
      if (!has(cells_, first)) continue;
      const int cells = is_one_unit() ? 15 : 1 << first;
      int gain = 0;
      each_outcome(is_chroma, cells,
                   [&](int, int, const Transforms::Outcome& outcome) { gain += outcome.gain; });
      if (!tree.has_residual(4 * first, tree.unit_log2[first]))
        gain -= residual_overhead(picture_, tree.motion[first].is_merged());
      if (gain > 0) {
        shared_.coded_cells |= cells;
        each_outcome(
            is_chroma, cells, [&](int plane, int block, const Transforms::Outcome& outcome) {
              tree.groups[plane] |= outcome.groups << CodingTree::first_group(plane, block);
            });
      } else if (!is_chroma) {
        for (int cell = 0; cell < 4; ++cell) {
          if (has(cells, cell)) tree.transform_log2[cell] = tree.unit_log2[cell];
        }
      }
    }
  }

  FRAMEPIPE_INLINE void restore(Cut cut, int cells) const {
    if (cells == 0) return;
    const TransformCoder coder = coder_of(cut, cells);
    coder.restore([](int) { return Scan::kDiagonal; },
                  [&](int transform) {
                    return picture_.levels + CodingTree::kGroups * at_ +
                           CodingTree::first_levels(cut.plane(transform), cut.block(transform));
                  });
    coder.each_row_of_four([&](int transform, int x, int y, const std::int16_t* residual) {
      const int block = cut.block(transform);
      std::int16_t* samples = shared_.samples.at(
          cut.plane(transform), cut.side() * column_of(block) + x, cut.side() * row_of(block) + y);
      const Row prediction = load_aligned<Row>(samples);
      store_aligned(samples, make_wide_row([&](int i) {
                      return set_.clip(wide_sample_of(prediction, i) + residual[i]);
                    }));
    });
  }

  /// `i` counts the Rows of the tree's samples.
  FRAMEPIPE_INLINE void store(int i) const {
    const int plane = i < 256 ? 0 : 1 + i / 4 % 2;
    const int side = plane == 0 ? 32 : 16;
    const int x = 4 * i & (side - 1);
    const int y = i / 8 % 32;
    if (i == 0) picture_.trees[at_] = shared_.tree;
    if (!has(cells_, (2 * x < side ? 0 : 1) + (2 * y < side ? 0 : 2))) return;
    store_aligned(picture_.output.samples.planes[plane].at(side * x_ + x, side * y_ + y),
                  load_aligned<Row>(shared_.samples.at(plane, x, y)));
  }

  const PictureSet& set_;
  const PictureView& picture_;
  const Team& team_;
  Shared& shared_;
  int x_;
  int y_;
  int at_;
  int cells_;  ///< a bit for each that is inter
};

/// The grid is the trees.
struct CodeInter : PictureSet {
  static constexpr int kTeamSize = 32;

  using Shared = InterCoder::Shared;

  FRAMEPIPE_HD void operator()(const Team& team, Shared& shared, int x, int y, int index) const {
    InterCoder(*this, pictures[index], team, shared, x, y).code();
  }
};

}  // namespace framepipe::encode::h26x::hevc
