#pragma once

// Chooses each macroblock's motion by rate and distortion, in a wavefront.
//
// A vector is coded as its difference from the neighbours', and the cheapest modes take theirs
// outright, so a good choice needs the neighbours' final motion. That is all that it waits for.

#include "encode/h26x/h264/inter.h"

namespace framepipe::encode::h26x::h264 {

/// The motion of the quadrants around a macroblock, from which its own is predicted (8.4.1).
struct Surroundings {
  Motion above[4];  ///< from the upper left corner to the upper right one
  Motion left[2];
};

/// The neighbours A, B and C of a partition (8.4.1.3.2).
struct VectorPredictor {
  Motion a;
  Motion b;
  Motion c;

  /// `own` has the motion of the macroblock's quadrants before `first`.
  FRAMEPIPE_INLINE VectorPredictor(const Surroundings& around, const Motion* own, Shape shape,
                                   int first) {
    const auto at = [&](int column, int row) {
      if (row < 0) return around.above[column + 1];
      if (column < 0) return around.left[row];
      return column < 2 ? own[2 * row + column] : Motion::marked(Motion::kOutside);
    };
    const int column = first % 2;
    const int row = first / 2;
    a = at(column - 1, row);
    b = at(column, row - 1);
    c = at(column + (partition_start(shape, 1) == 0 ? 2 : 1), row - 1);
    if (c.is_outside()) c = at(column - 1, row - 1);
  }

  /// 8.4.1.3.
  FRAMEPIPE_INLINE Vector predict(int list, Shape shape = Shape::k16x16, int first = 0) const {
    if (shape == Shape::k16x8 || shape == Shape::k8x16) {
      const Motion favourite = shape == Shape::k16x8 ? (first == 0 ? b : a) : (first == 0 ? a : c);
      if (favourite.uses(list)) return favourite.in(list);
    }
    if (b.is_outside() && c.is_outside()) return a.or_zero(list);
    const int users = (a.uses(list) ? 1 : 0) + (b.uses(list) ? 1 : 0) + (c.uses(list) ? 1 : 0);
    if (users == 1) return (a.uses(list) ? a : b.uses(list) ? b : c).in(list);
    return median(a.or_zero(list), b.or_zero(list), c.or_zero(list));
  }

  /// The motion of P_Skip (8.4.1.1).
  FRAMEPIPE_INLINE Motion skip() const {
    const auto is_still = [](Motion motion) {
      return motion.is_outside() || motion.vectors[0] == Vector{};
    };
    return {{is_still(a) || is_still(b) ? Vector{} : predict(0), {Motion::kUnused, 0}}};
  }

  /// The spatial direct motion of a quadrant (8.4.1.2.2). `colocated` is the later reference's.
  FRAMEPIPE_INLINE Motion direct(Motion colocated) const {
    const int lists = a.lists() | b.lists() | c.lists();
    if (lists == 0) return {};
    const Vector moved = colocated.in(colocated.uses(0) ? 0 : 1);
    const bool is_still = magnitude(moved.x) <= 1 && magnitude(moved.y) <= 1;
    return (is_still ? Motion{} : Motion{{predict(0), predict(1)}}).only(lists);
  }
};

/// A team is a warp. Each thread transforms and quantizes one quadrant of one candidate, so that
/// eight candidates get a true cost in the time of one block.
struct DecideModes : PictureSet {
  static constexpr int kCandidates = 8;
  static constexpr int kTeamSize = 4 * kCandidates;

  struct Trial {
    int cost;
    int gain;  ///< from having a residual
    Vector mvd[2];
  };

  struct Shared {
    Surroundings around;
    Proposal proposal;
    Motion colocated[4];
    Motion motion[kTeamSize];
    Trial trials[kTeamSize];
    int costs[kCandidates];
    bool has_residual[kCandidates];
    Motion chosen[4];
  };

  FRAMEPIPE_HD void operator()(const Team& team, Shared& shared, int y, int index) const {
    const PictureView& picture = pictures[index];
    int last_qp = PictureView::kNoQp;
    for (int x = 0; x < columns; ++x) {
      const int at = address(x, y);
      const int qp = picture.qp_after(last_qp, at);
      team.each(kTeamSize, [&](int i) { gather(shared, picture, x, y, i); });
      team.each(kTeamSize,
                [&](int i) { shared.motion[i] = propose(shared, picture, i / 4, i % 4); });
      team.each(kTeamSize, [&](int i) { try_quadrant(shared, picture, x, y, qp, i); });
      team.each(kCandidates, [&](int i) { add_up(shared, picture, i); });
      int best = 0;
      for (int i = 1; i < kCandidates; ++i) best = shared.costs[i] < shared.costs[best] ? i : best;
      const bool is_intra = shared.proposal.intra_cost < shared.costs[best];
      if (is_intra || shared.has_residual[best]) last_qp = qp;

      team.each(4, [&](int i) {
        shared.chosen[i] = is_intra ? Motion::marked(Motion::kUnused) : shared.motion[4 * best + i];
        publish(picture.output.motion[4 * at + i], shared.chosen[i]);
        Macroblock& macroblock = picture.macroblocks[at];
        for (int list = 0; list < 2; ++list)
          macroblock.mvd[i][list] = shared.trials[4 * best + i].mvd[list];
        if (i != 0) return;
        macroblock.shape = is_intra ? Shape::kIntra : shape_of(picture, best);
        macroblock.qp = qp;
      });
    }
  }

  /// Every thread starts its load before any waits, so that a step pays for one trip to memory.
  FRAMEPIPE_INLINE void gather(Shared& shared, const PictureView& picture, int x, int y,
                               int i) const {
    constexpr int kWords = sizeof(Proposal) / sizeof(Motion);
    static_assert(kWords + 4 <= kTeamSize);
    const int at = address(x, y);
    const bool is_colocated = picture.type == PictureType::kB && i >= kWords && i < kWords + 4;
    const int word = std::min(i, kWords - 1);
    const auto loaded = load_aligned<Motion>(
        is_colocated ? picture.references[1].motion + 4 * at + i - kWords
                     : reinterpret_cast<const Motion*>(picture.proposals + at) + word);
    if (i < 6) gather_neighbour(shared, picture, x, y, i);
    if (is_colocated) shared.colocated[i - kWords] = loaded;
    if (i < kWords)
      std::memcpy(reinterpret_cast<std::byte*>(&shared.proposal) + i * sizeof(loaded), &loaded,
                  sizeof(loaded));
  }

  FRAMEPIPE_INLINE void gather_neighbour(Shared& shared, const PictureView& picture, int x, int y,
                                         int i) const {
    const Motion outside = Motion::marked(Motion::kOutside);
    if (i >= 4) {
      shared.around.left[i - 4] = x > 0 ? shared.chosen[2 * (i - 4) + 1] : outside;
      return;
    }
    const int column = 2 * x - 1 + i;  // of quadrants
    shared.around.above[i] =
        y == 0 || column < 0 || column >= 2 * columns
            ? outside
            : wait_for(picture.output.motion[4 * address(column / 2, y - 1) + 2 + column % 2],
                       [](Motion motion) { return motion.vectors[0].x != Motion::kUndecided; });
  }

  /// Candidate 0 is derived, and the next are the searches' shapes. The rest are whole macroblocks
  /// with vectors that are cheap to code.
  FRAMEPIPE_INLINE static Shape shape_of(const PictureView& picture, int candidate) {
    if (candidate == 0) return Shape::kDerived;
    return candidate <= searched_shapes(picture) ? static_cast<Shape>(candidate - 1)
                                                 : Shape::k16x16;
  }

  FRAMEPIPE_INLINE static int searched_shapes(const PictureView& picture) {
    return picture.type == PictureType::kP ? 4 : 3;
  }

  /// Intra stands for no candidate.
  FRAMEPIPE_INLINE static Motion propose(const Shared& shared, const PictureView& picture,
                                         int candidate, int quadrant) {
    const Proposal& proposal = shared.proposal;
    const Motion searched = proposal.shapes[clamp(candidate - 1, 0, 3)][quadrant];
    if (candidate > 0 && candidate <= searched_shapes(picture)) return searched;
    const VectorPredictor near(shared.around, shared.motion, Shape::k16x16, 0);
    const Motion predicted{{near.predict(0), near.predict(1)}};
    if (picture.type == PictureType::kP) {
      if (candidate == 0) return near.skip();
      return (candidate == 5 ? predicted : candidate == 6 ? near.a : near.b).only(1);
    }
    if (candidate == 0) return near.direct(shared.colocated[quadrant]);
    if (candidate < 6) return proposal.separate.only(candidate - 3);
    if (candidate == 6) return predicted;
    return predicted.only(proposal.separate_costs[0] <= proposal.separate_costs[1] ? 1 : 2);
  }

  FRAMEPIPE_INLINE void try_quadrant(Shared& shared, const PictureView& picture, int x, int y,
                                     int qp, int i) const {
    const Motion motion = shared.motion[i];
    if (motion.is_intra()) return;
    const int quadrant = i % 4;
    const Shape shape = shape_of(picture, i / 4);
    const int first = partition_start(shape, quadrant);
    const VectorPredictor near(shared.around, shared.motion + i - quadrant, shape, first);
    Trial trial{};
    // P_Skip with a residual is coded as P_L0_16x16, so it needs a difference too.
    const bool is_direct = shape == Shape::kDerived && picture.type == PictureType::kB;
    FRAMEPIPE_UNROLL
    for (int list = 0; list < 2; ++list) {
      if (!motion.uses(list) || is_direct) continue;
      trial.mvd[list] = motion.vectors[list] - near.predict(list, shape, first);
      // A true vector also helps the macroblocks that are predicted from it, so it gets a discount.
      if (first == quadrant && shape != Shape::kDerived)
        trial.cost += vector_bits(trial.mvd[list]) * picture.bit_cost * 3 / 4;
    }
    Levels levels;
    const Residual residual = quantize_luma(source_quadrant(picture, x, y, quadrant),
                                            predict_luma(*this, picture, x, y, quadrant, motion),
                                            qp, picture.bit_cost, levels);
    trial.cost += residual.cost;
    trial.gain = residual.gain;
    shared.trials[i] = trial;
  }

  FRAMEPIPE_INLINE static void add_up(Shared& shared, const PictureView& picture, int candidate) {
    shared.costs[candidate] = INT32_MAX;
    if (shared.motion[4 * candidate].is_intra()) return;
    const Shape shape = shape_of(picture, candidate);
    const bool is_b = picture.type == PictureType::kB;
    const int type_bits = shape == Shape::kDerived ? 0
                          : shape == Shape::k16x16 ? (is_b ? 4 : 3)
                                                   : (is_b ? 10 : 6);
    int cost = type_bits * picture.bit_cost;
    int gain = 0;
    for (int i = 4 * candidate; i < 4 * candidate + 4; ++i) {
      cost += shared.trials[i].cost;
      gain += shared.trials[i].gain;
    }
    const int overhead = residual_overhead(picture, shape);
    shared.has_residual[candidate] = gain > overhead;
    shared.costs[candidate] = cost + std::min(gain, overhead);
  }
};

}  // namespace framepipe::encode::h26x::h264
