#pragma once

// The intra units: where they would pay, their sizes and modes, and their coding.
//
// A unit's neighbours must be reconstructed before it is. So as much as can be is chosen first,
// for all trees at once, with the source standing in for them.

#include <cstdint>

#include "encode/h26x/hevc/intra_prediction.h"
#include "encode/h26x/hevc/transform.h"
#include "encode/h26x/intra_run.h"

namespace framepipe::encode::h26x::hevc {

/// Guesses what each cell of a P-frame or B-frame would cost as intra.
struct EstimateIntra : PictureSet {
  FRAMEPIPE_HD void operator()(int x, int y, int index) const {
    constexpr int kHeaderBits = 14;
    const PictureView& picture = pictures[index];
    int& cost = picture.proposals[address(x, y)].intra_cost;
    cost = INT32_MAX;
    if (!picture.may_pay_as_intra(address(x, y), /*thirds_in_b=*/3)) return;

    const int qp = picture.trees[tree_address(x / 2, y / 2)].qp;
    int total = kHeaderBits * picture.bit_cost;
    FRAMEPIPE_NO_UNROLL
    for (int quadrant = 0; quadrant < 4; ++quadrant) {
      const Block source = source_quadrant(picture, x, y, quadrant);
      // The source has no padding, so on its edge the next block's neighbours stand in.
      const RoughIntra rough(picture.source.planes[0], std::max(16 * x + quadrant % 2 * 8, 8),
                             std::max(16 * y + quadrant / 2 * 8, 8));
      int best = INT32_MAX;
      FRAMEPIPE_NO_UNROLL
      for (int mode = 0; mode < RoughIntra::kModes; ++mode)
        best = std::min(best, 4 * ssd(source, rough.predict(mode)) + mode);
      total += estimate_residual(source, rough.predict(best % 4), qp, picture.bit_cost).cost;
    }
    // Intra cells wait for each other, and an inter cell between two tiles ends such a chain.
    const bool parts_tiles = ((x + 1) % (2 * kTileColumns) == 0 && x + 1 < columns) ||
                             ((y + 1) % (2 * kTileRows) == 0 && y + 1 < rows);
    cost = parts_tiles ? 2 * total : total;
  }
};

/// Finds the best mode for every unit that a tree's intra cells could have, and keeps the sizes
/// that cost least. The grid is the trees.
struct ChooseIntra : PictureSet {
  static constexpr int kTeamSize = 32;

  struct Choice {
    int mode;
    int cost;
    int angle;  ///< the best of the angular modes
    int angle_cost;
  };

  struct Shared {
    Borders borders;
    Transforms transforms;
    GroupTrial trials[64];
    int errors[2][16];
    Choice choices[3][16];  ///< for each size and unit
  };

  FRAMEPIPE_HD void operator()(const Team& team, Shared& shared, int x, int y, int index) const {
    const PictureView& picture = pictures[index];
    CodingTree& tree = picture.trees[tree_address(x, y)];
    const int cells = tree.intra_cells;
    if (cells == 0) return;
    FRAMEPIPE_NO_UNROLL
    for (int log2 = kBlockLog2; log2 <= (cells == 15 ? kTreeLog2 : kCellLog2); ++log2) {
      std::uint32_t units = 0;
      for (int block = 0; block < 16; block += blocks_in(log2))
        units |= (cells >> (block / 4) & 1) << (block / blocks_in(log2));
      const auto place_of = [&](int unit) {
        const int block = unit * blocks_in(log2);
        return Position{4 * x + column_of(block), 4 * y + row_of(block)};
      };
      const IntraPredictor predictor(*this, shared.borders, /*is_luma=*/true, log2);
      predictor.load(team, units, place_of, [&](int, int column, int row) {
        return source_sample(picture, 0, column, row);
      });
      Choice* choices = shared.choices[log2 - kBlockLog2];
      search(team, shared, picture, predictor, {x, y}, log2, units);

      const TransformCoder coder(team, shared.transforms, log2, units, depth, tree.qp);
      coder.each_row_of_four([&](int unit, int column, int row, std::int16_t* values) {
        const Position place = place_of(unit);
        TransformCoder::set_residual(
            values, source_row(picture, 0, 8 * place.x + column, 8 * place.y + row),
            predictor.predict(unit, choices[unit].mode, column, row));
      });
      coder.quantize(shared.trials, picture.bit_cost,
                     [&](int unit) { return intra_scan(choices[unit].mode, log2); });
      team.each(16, [&](int unit) {
        constexpr int kUnitBits = 7;
        if ((units >> unit & 1) != 0)
          choices[unit].cost = shared.transforms.outcomes[unit].cost + kUnitBits * picture.bit_cost;
      });
    }
    team.each(1, [&](int) { choose_sizes(shared, tree); });
  }

  /// Each round tries two modes: planar and DC, every fourth angle, and then those beside the best.
  FRAMEPIPE_INLINE void search(const Team& team, Shared& shared, const PictureView& picture,
                               const IntraPredictor& predictor, Position tree, int log2,
                               std::uint32_t units) const {
    constexpr int kCoarseRounds = 6;
    // Where intra beats another picture, there are seldom any edges to follow.
    const int rounds = picture.type == PictureType::kI ? kCoarseRounds + 2 : 1;
    Choice* choices = shared.choices[log2 - kBlockLog2];
    const int step = quantizer_step(picture.trees[tree_address(tree.x, tree.y)].qp);
    FRAMEPIPE_NO_UNROLL
    for (int round = 0; round < rounds; ++round) {
      const auto mode_of = [&](const Choice& choice, int which) {
        if (round == 0) return which;
        return clamp(round < kCoarseRounds
                         ? 8 * round + 4 * which - 6
                         : choice.angle + (2 * which - 1) * (kCoarseRounds + 2 - round),
                     kFirstAngle, kLastAngle);
      };
      team.each(kTeamSize, [&](int i) {
        const int block = i % 16;
        const int unit = block / blocks_in(log2);
        if ((units >> unit & 1) == 0) return;
        const int mode = mode_of(choices[unit], i / 16);
        const int within = block % blocks_in(log2);
        Block prediction;
        FRAMEPIPE_NO_UNROLL
        for (int half = 0; half < 16; ++half) {
          const Row wide = predictor.predict(unit, mode, 8 * column_of(within) + half % 2 * 4,
                                             8 * row_of(within) + half / 2);
          const Row bytes =
              make_row([&](int k) { return k < 4 ? wide_sample_of(wide, k) >> (depth - 8) : 0; });
          prediction.rows[half / 2] =
              half % 2 == 0 ? bytes : prediction.rows[half / 2] | bytes << 32;
        }
        shared.errors[i / 16][block] =
            satd(load_aligned_block(picture.source.planes[0], 32 * tree.x + 8 * column_of(block),
                                    32 * tree.y + 8 * row_of(block)),
                 prediction);
      });
      team.each(16, [&](int unit) {
        if ((units >> unit & 1) == 0) return;
        const Choice last = round == 0 ? Choice{0, INT32_MAX, 0, INT32_MAX} : choices[unit];
        Choice choice = last;
        for (int which = 0; which < 2; ++which) {
          const int mode = mode_of(last, which);
          // Planar and DC are mostly among the likely modes, and so take fewer bits.
          int cost = mode < kFirstAngle ? 0 : step / 4;
          for (int i = 0; i < blocks_in(log2); ++i)
            cost += shared.errors[which][unit * blocks_in(log2) + i];
          if (cost < choice.cost) choice = {mode, cost, choice.angle, choice.angle_cost};
          if (mode >= kFirstAngle && cost < choice.angle_cost)
            choice = {choice.mode, choice.cost, mode, cost};
        }
        choices[unit] = choice;
      });
    }
  }

  FRAMEPIPE_INLINE static void choose_sizes(const Shared& shared, CodingTree& tree) {
    int total = 0;
    for (int cell = 0; cell < 4; ++cell) {
      if (!tree.is_intra(cell)) continue;
      int split = 0;
      for (int i = 0; i < 4; ++i) split += shared.choices[0][4 * cell + i].cost;
      tree.unit_log2[cell] = split < shared.choices[1][cell].cost ? kBlockLog2 : kCellLog2;
      total += std::min(split, shared.choices[1][cell].cost);
    }
    const bool is_whole = tree.intra_cells == 15 && shared.choices[2][0].cost <= total;
    for (int block = 0; block < 16; ++block) {
      if (!tree.is_intra(block / 4)) continue;
      const int log2 = is_whole ? kTreeLog2 : tree.unit_log2[block / 4];
      tree.unit_log2[block / 4] = tree.transform_log2[block / 4] = log2;
      tree.intra_modes[block] = shared.choices[log2 - kBlockLog2][block / blocks_in(log2)].mode;
    }
  }
};

/// Codes the intra units in a wavefront, once the inter ones around them are reconstructed. The
/// team has threads to spare for a small unit, so the likely modes are tried beside the chosen one.
///
/// The grid has two points for each run: one for luma, and one for chroma, which follows it.
struct CodeIntra : PictureSet {
  static constexpr int kTeamSize = 128;
  static constexpr int kTrials = 4;

  struct Shared {
    IntraRun run;
    Borders borders;
    Transforms transforms;
    GroupTrial trials[64];
  };

  /// Where a unit is.
  struct Unit {
    int x;  ///< of its tree
    int y;
    int block;
    int log2;
  };

  int run_columns;

  FRAMEPIPE_HD void operator()(const Team& team, Shared& shared, int point, int y,
                               int index) const {
    const PictureView& picture = pictures[index];
    const bool is_luma = point % 2 == 0;
    const IntraRun::Place place{tree_columns(), point / 2 * run_columns, run_columns, y};
    const auto intra_cells = [&](int at) -> int { return picture.trees[at].intra_cells; };
    std::uint32_t* done = picture.intra_done + (is_luma ? 0 : columns * rows);
    shared.run.walk(team, place, done, intra_cells, [&](int x) {
      const CodingTree& tree = picture.trees[tree_address(x, y)];
      if (!is_luma) team.each(1, [&](int) { await_done(picture.intra_done[tree_address(x, y)]); });
      FRAMEPIPE_NO_UNROLL
      for (int block = 0; block < 16; block += blocks_in(tree.unit_log2[block / 4])) {
        if (tree.is_intra(block / 4))
          code(team, shared, picture, {x, y, block, tree.unit_log2[block / 4]}, is_luma);
      }
    });
  }

  /// In luma each transform is a mode to try, and in chroma each is a plane.
  FRAMEPIPE_INLINE void code(const Team& team, Shared& shared, const PictureView& picture,
                             Unit unit, bool is_luma) const {
    const int at = tree_address(unit.x, unit.y);
    CodingTree& tree = picture.trees[at];
    const Position place{4 * unit.x + column_of(unit.block), 4 * unit.y + row_of(unit.block)};
    const int left = (is_luma ? 8 : 4) * place.x;
    const int top = (is_luma ? 8 : 4) * place.y;
    const int chosen = tree.intra_modes[unit.block];
    const LikelyModes likely(*this, picture, unit.x, unit.y, unit.block);
    const auto plane_of = [&](int transform) { return is_luma ? 0 : 1 + transform; };
    const auto mode_of = [&](int i) {
      return !is_luma || i == 0 ? chosen
             : i == 1           ? likely.first
             : i == 2           ? likely.second
                                : likely.third;
    };
    const auto scan_of = [&](int transform) { return intra_scan(mode_of(transform), unit.log2); };
    const auto coder_of = [&](std::uint32_t wanted) {
      return TransformCoder(team, shared.transforms, is_luma ? unit.log2 : unit.log2 - 1, wanted,
                            depth, is_luma ? tree.qp : chroma_qp(tree.qp));
    };

    const IntraPredictor predictor(*this, shared.borders, is_luma, unit.log2);
    predictor.load(
        team, is_luma ? 1 : 3, [&](int) { return place; },
        [&](int border, int x, int y) {
          return *picture.output.samples.planes[plane_of(border)].at(x, y);
        });
    const auto predict = [&](int transform, int x, int y) {
      return predictor.predict(is_luma ? 0 : transform, mode_of(transform), x, y);
    };

    const int tried = !is_luma ? 2 : unit.log2 == kTreeLog2 ? 1 : kTrials;
    const TransformCoder trial = coder_of((1 << tried) - 1);
    trial.each_row_of_four([&](int transform, int x, int y, std::int16_t* values) {
      TransformCoder::set_residual(values,
                                   source_row(picture, plane_of(transform), left + x, top + y),
                                   predict(transform, x, y));
    });
    trial.quantize(shared.trials, picture.bit_cost, scan_of);

    const auto cost_of = [&](int transform) {
      const int index = likely.index_of(mode_of(transform));
      const int bits = index < 0 ? 7 : index == 0 ? 2 : 3;
      return shared.transforms.outcomes[transform].cost + bits * picture.bit_cost;
    };
    int best = 0;
    for (int i = 1; is_luma && i < tried; ++i) best = cost_of(i) < cost_of(best) ? i : best;

    const TransformCoder kept = coder_of(is_luma ? 1 << best : 3);
    kept.restore(scan_of, [&](int transform) {
      return picture.levels + CodingTree::kGroups * at +
             CodingTree::first_levels(plane_of(transform), unit.block);
    });
    kept.each_row_of_four([&](int transform, int x, int y, const std::int16_t* residual) {
      const int plane = plane_of(transform);
      const Row prediction = predict(transform, x, y);
      store_aligned(
          picture.output.samples.planes[plane].at(left + x, top + y),
          make_wide_row([&](int i) { return clip(wide_sample_of(prediction, i) + residual[i]); }));
      if (x != 0 || y != 0) return;
      tree.groups[plane] |= shared.transforms.outcomes[transform].groups
                            << CodingTree::first_group(plane, unit.block);
      for (int i = 0; is_luma && i < blocks_in(unit.log2); ++i)
        tree.intra_modes[unit.block + i] = mode_of(transform);
    });
  }
};

}  // namespace framepipe::encode::h26x::hevc
