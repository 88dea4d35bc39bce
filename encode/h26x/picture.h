#pragma once

// A picture while it is being coded, as far as both standards see it alike. It is a grid of cells
// of 16x16, whose quadrants are numbered row by row. A thread can hold a quadrant.

#include <cstdint>
#include <cstring>

#include "encode/h26x/group.h"

namespace framepipe::encode::h26x {

/// The most pictures that one launch takes.
inline constexpr int kMaxLaunchPictures = Settings::kLongestGroup;

/// A reference's edges are repeated for this many samples of luma.
inline constexpr int kPadding = 32;
/// The planes that are interpolated for the search reach this far outside.
inline constexpr int kSearchMargin = 24;

/// A block's vector in each list. It fits in one word, so a row of a wavefront can hand it to
/// the next with no fence.
struct alignas(8) Motion {
  /// Values of `x` that no vector has.
  static constexpr std::int16_t kUnused = INT16_MAX;
  static constexpr std::int16_t kOutside = INT16_MAX - 1;
  static constexpr std::int16_t kUndecided = INT16_MAX - 2;

  Vector vectors[2];

  /// With kUnused, this is the motion of an intra block.
  FRAMEPIPE_HD static Motion marked(std::int16_t mark) { return {{{mark, 0}, {mark, 0}}}; }

  /// An index that is known only at run time would move the vectors out of registers.
  FRAMEPIPE_HD Vector in(int list) const { return list == 0 ? vectors[0] : vectors[1]; }
  FRAMEPIPE_HD Motion with(int list, Vector vector) const {
    return {{list == 0 ? vector : vectors[0], list == 0 ? vectors[1] : vector}};
  }

  FRAMEPIPE_HD bool uses(int list) const { return in(list).x < kUndecided; }
  FRAMEPIPE_HD bool is_intra() const { return !uses(0) && !uses(1); }
  FRAMEPIPE_HD bool is_outside() const { return vectors[0].x == kOutside; }
  FRAMEPIPE_HD int lists() const { return (uses(0) ? 1 : 0) | (uses(1) ? 2 : 0); }
  FRAMEPIPE_HD Vector or_zero(int list) const { return uses(list) ? in(list) : Vector{}; }

  /// With only the lists that have a bit in `kept`.
  FRAMEPIPE_HD Motion only(int kept) const {
    constexpr Vector kNone{kUnused, 0};
    return {{(kept & 1) != 0 ? vectors[0] : kNone, (kept & 2) != 0 ? vectors[1] : kNone}};
  }

  /// Whether an edge between the two is deblocked. The lists never hold the same picture.
  FRAMEPIPE_HD bool is_far_from(const Motion& other) const {
    const auto differs = [&](int list) {
      const Vector apart = or_zero(list) - other.or_zero(list);
      return magnitude(apart.x) >= 4 || magnitude(apart.y) >= 4;
    };
    return lists() != other.lists() || differs(0) || differs(1);
  }

  FRAMEPIPE_HD bool operator==(const Motion& other) const { return word() == other.word(); }

 private:
  FRAMEPIPE_HD std::uint64_t word() const {
    std::uint64_t bits;
    std::memcpy(&bits, vectors, sizeof(bits));
    return bits;
  }
};

/// The first four are a cell's partitions that have vectors of their own. kDerived takes its motion
/// from the neighbours, as H.264's P_Skip and B_Direct_16x16 do.
enum class Shape : std::uint8_t { k16x16, k16x8, k8x16, k8x8, kDerived, kIntra };

/// The first quadrant of the partition that `quadrant` is in.
FRAMEPIPE_INLINE int partition_start(Shape shape, int quadrant) {
  return quadrant & (shape == Shape::k16x8   ? 2
                     : shape == Shape::k8x16 ? 1
                     : shape == Shape::k8x8  ? 3
                                             : 0);
}

/// What the searches propose for a cell, and the decision chooses from.
template <int kShapeCount>
struct ProposalOf {
  static constexpr int kShapes = kShapeCount;

  Motion separate;            ///< the best vector in each list, taken alone
  Motion shapes[kShapes][4];  ///< for each quadrant of the first Shapes; intra if there is none
  int separate_costs[2];
  int intra_cost;
};

/// A standard's PictureView adds its `output`, its `references` and its `proposals`.
struct PictureBase {
  static constexpr int kFlagsInCell = 2;

  PictureType type;
  int qp;  ///< times kOne
  int slice_qp;
  int bit_cost;  ///< lambda, in the units of quantizer.h

  Picture420 source;
  const Cell* cells;
  const Vector* coarse_vectors[2];  ///< in half samples
  const std::int16_t* qp_offsets;

  /// For each unit of its streams, and one more. They count from the group's first bin, and may
  /// wrap.
  std::uint32_t* bin_offsets;
  std::uint32_t* intra_done;  ///< kFlagsInCell for each cell, at first 0

  /// Whether intra prediction is worth an estimate, by the thirds of a cell's intra cost that its
  /// references leave. A B-frame needs more, since one reference mostly has what the other lacks.
  FRAMEPIPE_HD bool may_pay_as_intra(int cell, int thirds_in_b) const {
    const int thirds = type == PictureType::kB ? thirds_in_b : 1;
    return 3 * cells[cell].inter_cost >= thirds * cells[cell].intra_cost;
  }

  FRAMEPIPE_HD int list_count() const { return static_cast<int>(type); }
  FRAMEPIPE_HD int wanted_qp(int cell) const {
    return clamp((qp + qp_offsets[cell] + kOne / 2) / kOne, 0, kMaxQp);
  }
};

/// How a picture's bins are cut into streams for the arithmetic coder. A unit is what one thread
/// binarizes.
struct StreamLayout {
  int count;
  int units;  ///< in each stream
  int fork;   ///< a stream starts with the contexts that this many units of the last left; or 0
};

/// A place in quarter samples.
struct Position {
  int x;
  int y;
};

/// The pictures of one launch. Until they are reconstructed, they must not depend on each other.
template <typename PictureView>
struct PictureSetOf {
  using View = PictureView;

  int columns;  ///< of cells
  int rows;
  Vector vector_limit;
  Effort effort;
  int count;
  View pictures[kMaxLaunchPictures];

  FRAMEPIPE_HD int address(int x, int y) const { return y * columns + x; }
  FRAMEPIPE_HD Vector within_limit(Vector vector) const {
    return make_vector(clamp(vector.x, -vector_limit.x, vector_limit.x),
                       clamp(vector.y, -vector_limit.y, vector_limit.y));
  }

  /// Where `vector` points from a quadrant of a cell. A pair of blocks that is further outside
  /// has the same samples as one that is this far.
  FRAMEPIPE_HD Position displaced(int x, int y, int quadrant, Vector vector) const {
    return {clamp(64 * x + quadrant % 2 * 32 + vector.x, -80, 64 * columns + 16),
            clamp(64 * y + quadrant / 2 * 32 + vector.y, -64, 64 * rows + 32)};
  }
};

FRAMEPIPE_INLINE Block source_quadrant(const PictureBase& picture, int x, int y, int quadrant) {
  return load_aligned_block(picture.source.planes[0], 16 * x + quadrant % 2 * 8,
                            16 * y + quadrant / 2 * 8);
}

/// `half` is 0 for the upper two quadrants, and 1 for the lower.
FRAMEPIPE_INLINE BlockPair source_half(const PictureBase& picture, int x, int y, int half) {
  return load_aligned_block_pair(picture.source.planes[0], 16 * x, 16 * y + 8 * half);
}

/// The luma that `motion` predicts for a quadrant.
template <typename Set>
FRAMEPIPE_INLINE Block predict_motion(const Set& set, const typename Set::View& picture, int x,
                                      int y, int quadrant, Motion motion) {
  const bool starts_in_0 = motion.uses(0);
  const auto first = picture.references[starts_in_0 ? 0 : 1].template luma_at<Block>(
      set.displaced(x, y, quadrant, motion.in(starts_in_0 ? 0 : 1)));
  if (motion.lists() != 3) return first;
  return average(first, picture.references[1].template luma_at<Block>(
                            set.displaced(x, y, quadrant, motion.vectors[1])));
}

/// Repeats a reference's edges. The grid is the padded luma's Rows, and its depth three planes for
/// each picture.
template <typename Set, typename Sample>
struct PadEdges {
  static constexpr int kRowSamples = sizeof(Row) / sizeof(Sample);

  Set set;

  Grid grid(int references) const {
    return {(16 * set.columns + 2 * kPadding) / kRowSamples, 16 * set.rows + 2 * kPadding,
            3 * references};
  }

  FRAMEPIPE_HD void operator()(int column, int row, int depth) const {
    const int shift = depth % 3 == 0 ? 0 : 1;
    const int width = 16 * set.columns >> shift;
    const int height = 16 * set.rows >> shift;
    const int padding = kPadding >> shift;
    const int x = kRowSamples * column - padding;
    const int y = row - padding;
    const bool is_beside = x < 0 || x >= width;
    if (x >= width + padding || y >= height + padding || (!is_beside && y >= 0 && y < height))
      return;
    const SamplesOf<Sample> plane = set.pictures[depth / 3].output.samples.planes[depth % 3];
    const Sample* nearest = plane.at(clamp(x, 0, width - 1), clamp(y, 0, height - 1));
    store_aligned(plane.at(x, y), is_beside ? *nearest * (kRowSamples == 8 ? kEachByte : kEachPair)
                                            : load_aligned<Row>(nearest));
  }
};

}  // namespace framepipe::encode::h26x
