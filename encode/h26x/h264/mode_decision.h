#pragma once

// Chooses each macroblock's motion by rate and distortion, in a wavefront.
//
// A vector is coded as its difference from the neighbours', and the cheapest modes take theirs
// outright, so a good choice needs the neighbours' final motion. That is all that it waits for.
//
// Every later picture waits for a P-frame, and little of one is skipped. So its tiles are decided
// at once, and the search's vectors stand in for the neighbours in other tiles.

#include "encode/h26x/h264/inter.h"

namespace framepipe::encode::h26x::h264 {

/// The motion of the quadrants around a macroblock, from which its own is predicted (8.4.1).
struct Surroundings {
  static constexpr int kCount = 6;

  struct Place {
    int x;
    int y;
    int quadrant;

    FRAMEPIPE_HD bool is_in(const PictureSet& set) const {
      return x >= 0 && x < set.columns && y >= 0;
    }
  };

  /// Four from the upper left corner to the upper right one, and then the two to the left.
  Motion motion[kCount];

  FRAMEPIPE_INLINE static Place place_of(int x, int y, int i) {
    return i < 4 ? Place{x + (i + 1) / 2 - 1, y - 1, 3 - i % 2} : Place{x - 1, y, 2 * i - 7};
  }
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
      if (row < 0) return around.motion[column + 1];
      if (column < 0) return around.motion[4 + row];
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

  int tile_columns;
  int tile_rows;

  FRAMEPIPE_HD void operator()(const Team& team, Shared& shared, int tile, int y, int index) const {
    const PictureView& picture = pictures[index];
    int last_qp = PictureView::kNoQp;
    const int first = tile * tile_columns;
    for (int x = first; x < std::min(first + tile_columns, columns); ++x) {
      const int at = address(x, y);
      const int qp = picture.qp_after(last_qp, at);
      team.each(kTeamSize, [&](int i) { gather(shared, picture, x, y, first, i); });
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
        if (i != 0) return;
        picture.macroblocks[at].shape = is_intra ? Shape::kIntra : shape_of(picture, best);
        picture.macroblocks[at].qp = qp;
      });
    }
  }

  /// Every thread starts its load before any waits, so that a step pays for one trip to memory.
  FRAMEPIPE_INLINE void gather(Shared& shared, const PictureView& picture, int x, int y, int first,
                               int i) const {
    constexpr int kWords = sizeof(Proposal) / sizeof(Motion);
    static_assert(kWords + 4 <= kTeamSize);
    const int at = address(x, y);
    const bool is_colocated = picture.type == PictureType::kB && i >= kWords && i < kWords + 4;
    const int word = std::min(i, kWords - 1);
    const auto loaded = load_aligned<Motion>(
        is_colocated ? picture.references[1].motion + 4 * at + i - kWords
                     : reinterpret_cast<const Motion*>(picture.proposals + at) + word);
    if (i < Surroundings::kCount) gather_neighbour(shared, picture, x, y, first, i);
    if (is_colocated) shared.colocated[i - kWords] = loaded;
    if (i < kWords)
      std::memcpy(reinterpret_cast<std::byte*>(&shared.proposal) + i * sizeof(loaded), &loaded,
                  sizeof(loaded));
  }

  /// `first` is the tile's first column.
  FRAMEPIPE_INLINE void gather_neighbour(Shared& shared, const PictureView& picture, int x, int y,
                                         int first, int i) const {
    const Surroundings::Place place = Surroundings::place_of(x, y, i);
    const int at = address(place.x, place.y);
    const bool is_in_tile =
        place.x >= first && place.x < first + tile_columns && (place.y == y || y % tile_rows != 0);
    shared.around.motion[i] =
        !place.is_in(*this) ? Motion::marked(Motion::kOutside)
        : !is_in_tile       ? picture.proposals[at].shapes[0][0]
        : place.y == y
            ? shared.chosen[place.quadrant]
            : wait_for(picture.output.motion[4 * at + place.quadrant],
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
    FRAMEPIPE_UNROLL
    for (int list = 0; list < 2; ++list) {
      if (!motion.uses(list) || first != quadrant || shape == Shape::kDerived) continue;
      // A true vector also helps the macroblocks that are predicted from it, so it gets a discount.
      const Vector difference = motion.vectors[list] - near.predict(list, shape, first);
      trial.cost += vector_bits(difference) * picture.bit_cost * 3 / 4;
    }
    const Residual residual =
        estimate_luma(source_quadrant(picture, x, y, quadrant),
                      predict_motion(*this, picture, x, y, quadrant, motion), qp, picture.bit_cost);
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

/// Finds each vector's difference from its prediction, once all the motion is final.
struct PredictVectors : PictureSet {
  FRAMEPIPE_HD void operator()(int x, int y, int index) const {
    const PictureView& picture = pictures[index];
    Macroblock& macroblock = picture.macroblocks[address(x, y)];
    if (macroblock.shape == Shape::kIntra) return;
    Surroundings around;
    FRAMEPIPE_UNROLL
    for (int i = 0; i < Surroundings::kCount; ++i) {
      const Surroundings::Place place = Surroundings::place_of(x, y, i);
      around.motion[i] = place.is_in(*this)
                             ? picture.output.motion[4 * address(place.x, place.y) + place.quadrant]
                             : Motion::marked(Motion::kOutside);
    }
    const Motion* own = picture.output.motion + 4 * address(x, y);
    Shape shape = macroblock.shape;
    // At a tile's edge, the decision may have been wrong about P_Skip's motion.
    if (picture.type == PictureType::kP && (shape == Shape::kDerived || shape == Shape::k16x16)) {
      const bool can_skip = own[0] == VectorPredictor(around, own, Shape::k16x16, 0).skip();
      macroblock.shape = shape = can_skip ? Shape::kDerived : Shape::k16x16;
    }
    // P_Skip with a residual is coded as P_L0_16x16, so it needs a difference too.
    const bool is_direct = shape == Shape::kDerived && picture.type == PictureType::kB;
    for (int quadrant = 0; quadrant < 4; ++quadrant) {
      const int first = partition_start(shape, quadrant);
      const VectorPredictor near(around, own, shape, first);
      for (int list = 0; list < 2; ++list) {
        macroblock.mvd[quadrant][list] =
            own[quadrant].uses(list) && !is_direct
                ? own[quadrant].in(list)-near.predict(list, shape, first)
                : Vector{};
      }
    }
  }
};

}  // namespace framepipe::encode::h26x::h264
