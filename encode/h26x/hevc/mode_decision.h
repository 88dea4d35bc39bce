#pragma once

// Chooses each tree's units and their motion by rate and distortion, in a wavefront.
//
// The cheapest motion is a neighbour's, so a good choice needs the neighbours' final motion. That
// is all that it waits for. Tiles are decided at once, and the search's vectors stand in for the
// neighbours in other tiles.

#include <cstdint>

#include "encode/h26x/hevc/inter.h"
#include "encode/h26x/hevc/motion_prediction.h"

namespace framepipe::encode::h26x::hevc {

/// A team is a warp, which takes a tree's cells in turn. Each thread transforms and quantizes one
/// quadrant of one candidate. The first candidates are the same in every cell, so their costs add
/// up to those of the tree as one unit.
struct DecideModes : PictureSet {
  static constexpr int kCandidates = 8;
  static constexpr int kTeamSize = 4 * kCandidates;
  static constexpr int kTreeCandidates = 4;
  static constexpr int kWishes = kMergeCandidates + 3;
  static constexpr int kWholeTree = 4;  ///< where the cells are 0 to 3

  struct Trial {
    int cost;
    int gain;  ///< from having a residual
  };

  struct Shared {
    /// By row and column: the tree's cells, with a ring around them. Those not decided are intra.
    Motion around[4][4];
    Proposal proposals[4];
    Motion temporal[5];
    MotionPredictor predictors[2];  ///< the cell's and the tree's
    Motion wishes[kWishes];
    bool is_new[kWishes];
    Motion candidates[kCandidates];
    Trial trials[kTeamSize];
    Trial tree_trials[kCandidates];
    int costs[kCandidates];
  };

  int tile_width;
  int tile_height;

  FRAMEPIPE_HD void operator()(const Team& team, Shared& shared, int tile, int y, int index) const {
    const int first = tile * tile_width;
    for (int x = first; x < std::min(first + tile_width, tree_columns()); ++x)
      decide(team, shared, pictures[index], x, y);
  }

  FRAMEPIPE_INLINE void decide(const Team& team, Shared& shared, const PictureView& picture, int x,
                               int y) const {
    CodingTree& tree = picture.trees[tree_address(x, y)];
    const int qp = tree.qp;
    const int cells = cells_of(x, y);
    team.each(kTeamSize, [&](int i) { gather(shared, picture, x, y, i); });

    constexpr int kSplitBits = 6;
    int split_cost = kSplitBits * picture.bit_cost;
    int intra_cells = 0;
    int tree_candidates = 0;
    FRAMEPIPE_NO_UNROLL
    for (int cell = 0; cell < 4; ++cell) {
      if ((cells >> cell & 1) == 0) continue;
      team.each(cell == 0 ? 4 : 2, [&](int i) {
        const bool is_tree = i >= 2;
        if (i % 2 >= picture.list_count()) return;
        shared.predictors[i / 2].derive(
            picture, i % 2, is_tree ? 2 : 1, shared.temporal[is_tree ? kWholeTree : cell],
            [&](int across, int down) {
              return shared.around[1 + cell / 2 + down][1 + cell % 2 + across];
            });
      });
      if (cell == 0 && cells == 15) {
        tree_candidates = propose(team, shared, 0, kTreeCandidates,
                                  [&](int i) { return tree_wish(shared, picture, i); });
      }
      propose(team, shared, tree_candidates, kCandidates,
              [&](int i) { return cell_wish(shared, picture, cell, i); });
      team.each(kTeamSize, [&](int i) {
        try_quadrant(shared, picture, 2 * x + cell % 2, 2 * y + cell / 2, qp, i);
      });
      team.each(kCandidates, [&](int i) { add_up(shared, picture, i); });
      const int best = cheapest(shared);
      const bool is_intra = shared.proposals[cell].intra_cost < shared.costs[best];
      split_cost += std::min(shared.proposals[cell].intra_cost, shared.costs[best]);
      intra_cells |= (is_intra ? 1 : 0) << cell;
      team.each(1, [&](int) {
        if (!is_intra) shared.around[1 + cell / 2][1 + cell % 2] = shared.candidates[best];
      });
    }

    team.each(kCandidates, [&](int i) {
      shared.costs[i] = i >= tree_candidates
                            ? INT32_MAX
                            : unit_cost(picture, shared.predictors[1], shared.candidates[i],
                                        shared.tree_trials[i]);
    });
    const int best = cheapest(shared);
    const bool is_whole = shared.costs[best] <= split_cost;
    team.each(4, [&](int cell) {
      Motion& chosen = shared.around[1 + cell / 2][1 + cell % 2];
      if (is_whole) chosen = shared.candidates[best];
      if ((cells >> cell & 1) != 0)
        publish(picture.output.motion[cell_address(x, y, cell)], chosen);
      tree.unit_log2[cell] = is_whole ? kTreeLog2 : kCellLog2;
      if (cell == 0) tree.intra_cells = is_whole ? 0 : intra_cells;
    });
  }

  FRAMEPIPE_INLINE static int cheapest(const Shared& shared) {
    int best = 0;
    for (int i = 1; i < kCandidates; ++i) best = shared.costs[i] < shared.costs[best] ? i : best;
    return best;
  }

  FRAMEPIPE_INLINE void gather(Shared& shared, const PictureView& picture, int x, int y,
                               int i) const {
    if (i < kCandidates) shared.tree_trials[i] = {};
    const int unit = i - 16;
    if (unit >= 0 && unit <= kWholeTree) {
      const bool is_tree = unit == kWholeTree;
      const int cell = unit % 4;
      const int needed = is_tree ? 15 : 1 << cell;
      shared.temporal[unit] = (cells_of(x, y) & needed) != needed
                                  ? Motion::marked(Motion::kUnused)
                                  : temporal_motion(*this, picture, 2 * x + cell % 2,
                                                    2 * y + cell / 2, is_tree ? 2 : 1);
      if (!is_tree && (cells_of(x, y) & needed) != 0)
        shared.proposals[cell] = picture.proposals[cell_address(x, y, cell)];
    }
    if (i < 16) shared.around[i / 4][i % 4] = neighbour(picture, x, y, i % 4 - 1, i / 4 - 1);
  }

  /// The motion of a cell, by its place from the first cell of the tree at `x` and `y`.
  FRAMEPIPE_INLINE Motion neighbour(const PictureView& picture, int x, int y, int across,
                                    int down) const {
    const int column = 2 * x + across;
    const int row = 2 * y + down;
    if (!precedes(2 * column, 2 * row, 4 * x, 4 * y)) return Motion::marked(Motion::kUnused);
    if (column / 2 / tile_width != x / tile_width || row / 2 / tile_height != y / tile_height)
      return picture.proposals[address(column, row)].shapes[0][0];
    return wait_for(picture.output.motion[address(column, row)],
                    [](Motion motion) { return motion.vectors[0].x != Motion::kUndecided; });
  }

  /// The cells' searched motion with the noise averaged out, and any outlier left out.
  FRAMEPIPE_INLINE static Motion mean_motion(const Shared& shared, const PictureView& picture) {
    const auto middle = [&](int list, bool is_y) {
      int sum = 0;
      int least = INT32_MAX;
      int most = INT32_MIN;
      for (const Proposal& proposal : shared.proposals) {
        const Vector vector = proposal.shapes[0][0].in(list);
        const int part = is_y ? vector.y : vector.x;
        sum += part;
        least = std::min(least, part);
        most = std::max(most, part);
      }
      const int pair = sum - least - most;
      return (pair + (sum > 2 * pair ? 1 : 0)) >> 1;
    };
    const auto mean = [&](int list) {
      return make_vector(middle(list, false), middle(list, true));
    };
    return Motion{{mean(0), mean(1)}}.only(picture.type == PictureType::kB ? 3 : 1);
  }

  // These give the motions that are worth a trial, the likeliest first. Intra stands for none.
  FRAMEPIPE_INLINE static Motion tree_wish(const Shared& shared, const PictureView& picture,
                                           int i) {
    if (i == 0) return mean_motion(shared, picture);
    if (i == 1) return shared.temporal[kWholeTree];
    return shared.predictors[1].merges[std::min(i - 2, kMergeCandidates - 1)];
  }

  FRAMEPIPE_INLINE static Motion cell_wish(const Shared& shared, const PictureView& picture,
                                           int cell, int i) {
    const Proposal& proposal = shared.proposals[cell];
    if (i == 0) return proposal.shapes[0][0];
    if (i > 1 && i < kWishes - 1) return shared.predictors[0].merges[i - 2];
    if (picture.type != PictureType::kB) return Motion::marked(Motion::kUnused);
    const bool is_later_better = proposal.separate_costs[1] < proposal.separate_costs[0];
    return proposal.separate.only(is_later_better == (i == 1) ? 2 : 1);
  }

  /// Fills the candidates from `first` up to `end` with the wishes that are new, and returns where
  /// they stop. The rest are intra.
  template <typename Wish>
  FRAMEPIPE_INLINE int propose(const Team& team, Shared& shared, int first, int end,
                               const Wish& wish) const {
    team.each(kWishes, [&](int i) {
      shared.wishes[i] = wish(i);
      if (first + i < end) shared.candidates[first + i] = Motion::marked(Motion::kUnused);
    });
    team.each(kWishes, [&](int i) {
      const Motion motion = shared.wishes[i];
      bool is_new = !motion.is_intra();
      FRAMEPIPE_UNROLL
      for (int list = 0; list < 2; ++list)
        is_new &= within_limit(motion.or_zero(list)) == motion.or_zero(list);
      FRAMEPIPE_UNROLL
      for (int k = 0; k < kTreeCandidates; ++k)
        is_new &= k >= first || shared.candidates[k] != motion;
      FRAMEPIPE_UNROLL
      for (int k = 0; k < kWishes - 1; ++k) is_new &= k >= i || shared.wishes[k] != motion;
      shared.is_new[i] = is_new;
    });
    const auto place_of = [&](int i) {
      int place = first;
      FRAMEPIPE_UNROLL
      for (int k = 0; k < kWishes; ++k) place += k < i && shared.is_new[k] ? 1 : 0;
      return place;
    };
    team.each(kWishes, [&](int i) {
      if (shared.is_new[i] && place_of(i) < end) shared.candidates[place_of(i)] = shared.wishes[i];
    });
    return std::min(place_of(kWishes), end);
  }

  FRAMEPIPE_INLINE void try_quadrant(Shared& shared, const PictureView& picture, int x, int y,
                                     int qp, int i) const {
    const Motion motion = shared.candidates[i / 4];
    if (motion.is_intra()) return;
    const Residual residual = estimate_residual(source_quadrant(picture, x, y, i % 4),
                                                predict_motion(*this, picture, x, y, i % 4, motion),
                                                qp, picture.bit_cost);
    shared.trials[i] = {residual.cost, residual.gain};
  }

  FRAMEPIPE_INLINE static void add_up(Shared& shared, const PictureView& picture, int candidate) {
    shared.costs[candidate] = INT32_MAX;
    if (shared.candidates[candidate].is_intra()) return;
    Trial sum{};
    for (int i = 4 * candidate; i < 4 * candidate + 4; ++i) {
      sum.cost += shared.trials[i].cost;
      // Any gain above the overhead is as good as another, and this keeps the sums small.
      sum.gain += std::min(shared.trials[i].gain, 1 << 24);
    }
    shared.tree_trials[candidate].cost += sum.cost;
    shared.tree_trials[candidate].gain += sum.gain;
    shared.costs[candidate] =
        unit_cost(picture, shared.predictors[0], shared.candidates[candidate], sum);
  }

  FRAMEPIPE_INLINE static int unit_cost(const PictureView& picture,
                                        const MotionPredictor& predictor, Motion motion,
                                        Trial trial) {
    const CodedMotion coded = predictor.code(motion);
    int rate = 4 + 7 * coded.merge_index;  // in quarters of a bit
    if (!coded.is_merged()) {
      rate = 24;
      // A true vector also helps the units that are predicted from it, so it gets a discount.
      FRAMEPIPE_UNROLL
      for (int list = 0; list < 2; ++list)
        rate += motion.uses(list) ? 6 + 3 * vector_bits(coded.mvd[list]) : 0;
    }
    return trial.cost + rate * picture.bit_cost / 4 +
           std::min(trial.gain, residual_overhead(picture, coded.is_merged()));
  }
};

}  // namespace framepipe::encode::h26x::hevc
