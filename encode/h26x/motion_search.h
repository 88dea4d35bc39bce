#pragma once

// Refines the look-ahead's vectors against the pictures that a decoder will have.
//
// No cell waits for another here, so the bits of a vector can only be guessed, from the
// neighbours' earlier results. The searches only propose, and each standard's decision chooses.

#include <type_traits>

#include "encode/h26x/picture.h"
#include "encode/h26x/quantizer.h"

namespace framepipe::encode::h26x {

inline constexpr int kAllQuadrants = 15;

/// The most steps that a search takes of half a sample, and then of a quarter.
inline constexpr int kMoves = 2;

/// Prices the motion of one cell, in bits times kOne.
template <typename Set>
class MotionCost {
 public:
  using View = typename Set::View;

  /// `expected` is what the vectors will probably be predicted as.
  FRAMEPIPE_INLINE MotionCost(const Set& set, const View& picture, int x, int y, Motion expected)
      : set_(set), picture_(picture), x_(x), y_(y), expected_(expected) {
    const int step = quantizer_step(picture.wanted_qp(set.address(x, y)));
    knee_ = 1 + step * step / kOne;
  }

  /// An error below the quantizer's step is distortion, and one above it takes a fixed number of
  /// bits for each doubling. An error in the mean counts for less, since one level mends it.
  FRAMEPIPE_INLINE int of_error(const Block& source, const Block& prediction) const {
    constexpr int kBitsPerDoubling = 44;
    const int offset = sum_of(source) - sum_of(prediction);
    const int error = ssd(source, prediction) - offset * offset / 128;
    return kBitsPerDoubling * fixed_log2(error + knee_);
  }

  /// A Block from `quadrant` on, or a BlockPair.
  template <typename Blocks>
  FRAMEPIPE_INLINE Blocks predict(int list, int quadrant, Vector vector) const {
    return picture_.references[list].template luma_at<Blocks>(
        set_.displaced(x_, y_, quadrant, vector));
  }

  FRAMEPIPE_INLINE int of_vectors(Motion motion) const {
    constexpr int kForbidden = INT32_MAX / 4;
    int cost = 0;
    FRAMEPIPE_UNROLL
    for (int list = 0; list < 2; ++list) {
      if (!motion.uses(list)) continue;
      const Vector vector = motion.vectors[list];
      cost += vector == set_.within_limit(vector)
                  ? kOne * vector_bits(vector - expected_.vectors[list])
                  : kForbidden;
    }
    return cost;
  }

  /// A search in one list, for the quadrants that have a bit in `quadrants`.
  FRAMEPIPE_INLINE auto search_in(int list, int quadrants) const {
    return make_search([*this, list, quadrants](Vector vector) {
      int cost = of_vectors(Motion::marked(Motion::kUnused).with(list, vector));
      FRAMEPIPE_NO_UNROLL
      for (int half = 0; half < 2; ++half) {
        const int wanted = quadrants == kAllQuadrants ? 3 : quadrants >> (2 * half) & 3;
        if (wanted == 3) {
          const BlockPair source = source_half(picture_, x_, y_, half);
          const auto prediction = predict<BlockPair>(list, 2 * half, vector);
          cost += of_error(source.left, prediction.left) + of_error(source.right, prediction.right);
        } else if (wanted != 0) {
          const int quadrant = 2 * half + wanted - 1;
          cost += of_error(source_quadrant(picture_, x_, y_, quadrant),
                           predict<Block>(list, quadrant, vector));
        }
      }
      return cost;
    });
  }

 private:
  const Set& set_;
  const View& picture_;
  int x_;
  int y_;
  Motion expected_;
  int knee_;
};

inline constexpr int kNearby = 5;

/// The address of the cell itself, or of one beside it: left, above, right or below.
template <typename Set>
FRAMEPIPE_INLINE int nearby(const Set& set, int x, int y, int which) {
  return set.address(clamp(x + (which == 3   ? 1
                                : which == 1 ? -1
                                             : 0),
                           0, set.columns - 1),
                     clamp(y + (which == 4   ? 1
                                : which == 2 ? -1
                                             : 0),
                           0, set.rows - 1));
}

/// Finds each cell's best vector in each list. The grid's depth is two lists for each
/// picture.
template <typename Set>
struct SearchCells {
  Set set;

  FRAMEPIPE_HD void operator()(int x, int y, int depth) const {
    const auto& picture = set.pictures[depth / 2];
    const int list = depth % 2;
    if (list >= picture.list_count()) return;
    const auto coarse = [&](int which) {
      const Vector vector = picture.coarse_vectors[list][nearby(set, x, y, which)];
      return set.within_limit(make_vector(2 * vector.x, 2 * vector.y));
    };
    const Vector expected = median(coarse(0), coarse(1), coarse(2));
    auto search =
        MotionCost<Set>(set, picture, x, y, {{expected, expected}}).search_in(list, kAllQuadrants);
    FRAMEPIPE_NO_UNROLL
    for (int i = 0; i <= kNearby; ++i) search.consider(i < kNearby ? coarse(i) : Vector{});
    FRAMEPIPE_NO_UNROLL
    for (int step = 2; step >= 1; step /= 2) search.descend(step, kMoves);

    const int at = set.address(x, y);
    picture.proposals[at].separate.vectors[list] = search.best;
    picture.proposals[at].separate_costs[list] = search.best_cost;
    if (list != 0) return;
    for (int i = 0; i < Set::kMotionsInCell; ++i)
      picture.output.motion[Set::kMotionsInCell * at + i] = Motion::marked(Motion::kUndecided);
  }
};

/// Gives each partition of a P-frame a search of its own, which starts from the vectors that the
/// cell and its neighbours found. The grid's depth is the shapes.
template <typename Set>
struct SearchPartitions {
  Set set;

  FRAMEPIPE_HD void operator()(int x, int y, int depth) const {
    const auto& picture = set.pictures[0];
    const auto shape = static_cast<Shape>(depth);
    const auto found = [&](int which) {
      return picture.proposals[nearby(set, x, y, which)].separate.vectors[0];
    };
    const MotionCost<Set> cost(set, picture, x, y, {{median(found(0), found(1), found(2))}});
    FRAMEPIPE_NO_UNROLL
    for (int first = 0; first < 4; ++first) {
      if (partition_start(shape, first) != first) continue;
      int quadrants = 0;
      for (int i = 0; i < 4; ++i) quadrants |= (partition_start(shape, i) == first ? 1 : 0) << i;
      Motion motion = Motion::marked(Motion::kUnused);
      if (shape == Shape::k16x16 || set.effort != Effort::kUltrafast) {
        auto search = cost.search_in(0, quadrants);
        FRAMEPIPE_NO_UNROLL
        for (int i = 0; i < kNearby; ++i) search.consider(found(i));
        FRAMEPIPE_NO_UNROLL
        for (int step = 2; step >= 1; step /= 2) search.descend(step, kMoves);
        motion.vectors[0] = search.best;
      }
      for (int i = 0; i < 4; ++i) {
        if ((quadrants >> i & 1) != 0)
          picture.proposals[set.address(x, y)].shapes[depth][i] = motion;
      }
    }
  }
};

/// Refines a B-frame's two vectors together. Most frames are B-frames, so their partitions get no
/// search of their own: each half keeps the best of all that the whole cell tries.
template <typename Set>
struct SearchPairs {
  Set set;

  struct Best {
    Motion motion{};
    int cost = INT32_MAX;

    FRAMEPIPE_INLINE void consider(Motion other, int other_cost) {
      if (other_cost < cost) *this = {other, other_cost};
    }
  };

  struct Bests {
    Best whole;      ///< with both lists
    Best halves[4];  ///< upper, lower, left and right
  };

  FRAMEPIPE_HD void operator()(int x, int y, int index) const {
    const auto& picture = set.pictures[index];
    const auto found = [&](int which) {
      return picture.proposals[nearby(set, x, y, which)].separate;
    };
    const auto expected = [&](int list) {
      return median(found(0).in(list), found(1).in(list), found(2).in(list));
    };
    const MotionCost<Set> cost(set, picture, x, y, {{expected(0), expected(1)}});

    // After the pairs that were found nearby come four steps with each list's vector in turn.
    Bests bests;
    Motion center{};
    FRAMEPIPE_NO_UNROLL
    for (int i = 0; i < kNearby + (set.effort == Effort::kVeryfast ? 8 : 0); ++i) {
      const int step = i - kNearby;
      if (step % 4 == 0) center = bests.whole.motion;
      const Motion motion =
          step < 0 ? found(i)
                   : center.with(step / 4 % 2, stepped(center.in(step / 4 % 2), step % 4, 1));
      if (i == 0 || motion != bests.whole.motion) try_pair(picture, x, y, cost, motion, bests);
    }

    auto& proposal = picture.proposals[set.address(x, y)];
    FRAMEPIPE_UNROLL
    for (int i = 0; i < 4; ++i) {
      proposal.shapes[0][i] = bests.whole.motion;
      if constexpr (std::remove_reference_t<decltype(proposal)>::kShapes > 2) {
        proposal.shapes[1][i] = bests.halves[i / 2].motion;
        proposal.shapes[2][i] = bests.halves[2 + i % 2].motion;
      }
    }
  }

  /// Tries each of the vectors alone, and both.
  FRAMEPIPE_INLINE void try_pair(const typename Set::View& picture, int x, int y,
                                 const MotionCost<Set>& cost, Motion motion, Bests& bests) const {
    int halves[3][4] = {};
    FRAMEPIPE_NO_UNROLL
    for (int half = 0; half < 2; ++half) {
      const BlockPair source = source_half(picture, x, y, half);
      const auto add = [&](int* errors, const BlockPair& prediction) {
        const int left = cost.of_error(source.left, prediction.left);
        const int right = cost.of_error(source.right, prediction.right);
        errors[0] += half == 0 ? left + right : 0;
        errors[1] += half == 0 ? 0 : left + right;
        errors[2] += left;
        errors[3] += right;
      };
      const auto earlier = cost.template predict<BlockPair>(0, 2 * half, motion.vectors[0]);
      const auto later = cost.template predict<BlockPair>(1, 2 * half, motion.vectors[1]);
      add(halves[0], earlier);
      add(halves[1], later);
      add(halves[2], average(earlier, later));
    }
    FRAMEPIPE_UNROLL
    for (int lists = 1; lists <= 3; ++lists) {
      const int* errors = halves[lists - 1];
      const int vectors = cost.of_vectors(motion.only(lists));
      FRAMEPIPE_UNROLL
      for (int half = 0; half < 4; ++half)
        bests.halves[half].consider(motion.only(lists), vectors + errors[half]);
      if (lists == 3) bests.whole.consider(motion, vectors + errors[0] + errors[1]);
    }
  }
};

/// Queues the searches for a set of P-frames or B-frames, and marks their motion as undecided.
template <typename Set>
void search_motion(Stream& stream, const Set& set) {
  launch(stream, {set.columns, set.rows, 2 * set.count}, SearchCells<Set>{set});
  if (set.pictures[0].type == PictureType::kP) {
    constexpr int kShapes = std::remove_pointer_t<decltype(set.pictures[0].proposals)>::kShapes;
    launch(stream, {set.columns, set.rows, kShapes}, SearchPartitions<Set>{set});
  } else {
    launch(stream, {set.columns, set.rows, set.count}, SearchPairs<Set>{set});
  }
}

}  // namespace framepipe::encode::h26x
