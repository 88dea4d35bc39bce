#pragma once

// A picture while it is being coded, as the kernels see it.
//
// The encoder uses the part of H.264 that suits a GPU and gives most of the compression: one slice,
// one reference in each list, partitions down to 8x8, the 8x8 transform, and Intra_8x8. So nothing
// in luma is smaller than a quadrant of a macroblock, and a thread can hold a quadrant. Quadrants
// are numbered row by row. Clause numbers are those of ITU-T H.264.

#include <cstdint>

#include "encode/h26x/group.h"

namespace framepipe::encode::h26x::h264 {

inline constexpr int kMaxQp = 51;

/// The most pictures that one launch takes.
inline constexpr int kMaxLaunchPictures = 8;

/// A quadrant's vector in each list. It fits in one word, so a row of a wavefront can hand it to
/// the next with no fence.
struct alignas(8) Motion {
  /// Values of `x` that no vector has.
  static constexpr std::int16_t kUnused = INT16_MAX;
  static constexpr std::int16_t kOutside = INT16_MAX - 1;
  static constexpr std::int16_t kUndecided = INT16_MAX - 2;

  Vector vectors[2];

  /// With kUnused, this is the motion of an intra macroblock.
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

  FRAMEPIPE_HD bool operator==(const Motion& other) const {
    return vectors[0] == other.vectors[0] && vectors[1] == other.vectors[1];
  }
};

/// The first four are the partitions that have vectors of their own. kDerived takes its motion from
/// the neighbours, as P_Skip and B_Direct_16x16 do.
enum class Shape : std::uint8_t { k16x16, k16x8, k8x16, k8x8, kDerived, kIntra };

/// The first quadrant of the partition that `quadrant` is in.
FRAMEPIPE_INLINE int partition_start(Shape shape, int quadrant) {
  return quadrant & (shape == Shape::k16x8   ? 2
                     : shape == Shape::k8x16 ? 1
                     : shape == Shape::k8x8  ? 3
                                             : 0);
}

struct Macroblock {
  static constexpr int kChromaDc = 16;

  /// For each quadrant and list, its partition's vector less the prediction of it; or 0.
  Vector mvd[4][2];
  Shape shape;
  std::uint8_t qp;
  std::uint8_t luma_ends[4];     ///< for each quadrant, how far its levels reach in scan order
  std::uint8_t chroma_coded[2];  ///< a bit for each 4x4 block with AC levels, and kChromaDc
  std::uint8_t intra_modes[4];
  std::uint8_t chroma_mode;

  FRAMEPIPE_HD int luma_pattern() const {
    int pattern = 0;
    for (int i = 0; i < 4; ++i) pattern |= (luma_ends[i] != 0 ? 1 : 0) << i;
    return pattern;
  }
  FRAMEPIPE_HD int chroma_pattern() const {
    const int coded = chroma_coded[0] | chroma_coded[1];
    return coded == 0 ? 0 : coded == kChromaDc ? 1 : 2;
  }
  FRAMEPIPE_HD bool has_residual() const { return luma_pattern() != 0 || chroma_pattern() != 0; }
  FRAMEPIPE_HD bool is_skipped() const { return shape == Shape::kDerived && !has_residual(); }
};

/// The quantized coefficients of a luma quadrant, in scan order; or of a chroma plane, as four runs
/// of 16 that each begin with one of the DC levels.
struct alignas(16) Levels {
  std::int16_t values[64];
};

/// What the searches propose for a macroblock, and the decision chooses from.
struct Proposal {
  Motion separate;      ///< the best vector in each list, taken alone
  Motion shapes[4][4];  ///< for each Shape with vectors and each quadrant; intra if there is none
  int separate_costs[2];
  int intra_cost;
};

/// A picture as a decoder has it.
struct Reconstruction {
  /// Beyond this many samples of luma, every sample is like the last.
  static constexpr int kPadding = 32;

  Picture420 samples;
  /// From luma to each of three more planes, which only a reference has: the samples half a step
  /// across, half a step down, and both.
  int half_stride;
  Motion* motion;  ///< for each macroblock and quadrant
};

struct PictureView {
  PictureType type;
  int qp;  ///< times kOne
  int slice_qp;
  int bit_cost;  ///< lambda, in the units of transform.h

  Picture420 source;
  const Cell* cells;
  const Vector* coarse_vectors[2];  ///< in half samples
  const std::int16_t* qp_offsets;

  Reconstruction output;
  Reconstruction references[2];

  // For each macroblock.
  Proposal* proposals;
  Macroblock* macroblocks;
  Levels* levels;               ///< four of luma and two of chroma
  std::uint8_t* coded_qps;      ///< kNoQp if it has no residual, and so cannot set one
  std::uint8_t* effective_qps;  ///< QPY as a decoder derives it
  /// And one more, for the end. They count from the group's first bin, and may wrap.
  std::uint32_t* bin_offsets;
  std::uint32_t* intra_done;

  std::uint8_t* last_qps;  ///< for each row

  static constexpr std::uint8_t kNoQp = 255;

  FRAMEPIPE_HD int list_count() const { return static_cast<int>(type); }
  FRAMEPIPE_HD int wanted_qp(int macroblock) const {
    return clamp((qp + qp_offsets[macroblock] + kOne / 2) / kOne, 0, kMaxQp);
  }

  /// A change of quantizer costs bits, so one that is near enough is kept.
  FRAMEPIPE_HD int qp_after(int last_qp, int macroblock) const {
    const int distance = magnitude(qp + qp_offsets[macroblock] - last_qp * kOne);
    return distance <= 3 * kOne / 2 ? last_qp : wanted_qp(macroblock);
  }
};

/// A wavefront takes as long as its longest chain of macroblocks, so most are cut into tiles.
inline constexpr int kTileColumns = 32;
inline constexpr int kTileRows = 16;

/// The pictures of one launch. Until they are reconstructed, they must not depend on each other.
struct PictureSet {
  int columns;  ///< of macroblocks
  int rows;
  Vector vector_limit;  ///< the level's
  Effort effort;
  int count;
  PictureView pictures[kMaxLaunchPictures];

  FRAMEPIPE_HD int address(int x, int y) const { return y * columns + x; }
  FRAMEPIPE_HD Vector within_limit(Vector vector) const {
    return make_vector(clamp(vector.x, -vector_limit.x, vector_limit.x),
                       clamp(vector.y, -vector_limit.y, vector_limit.y));
  }
};

/// One of a macroblock's four quadrants and two chroma planes, as a plane that starts at it.
FRAMEPIPE_INLINE Samples block_of(const Picture420& picture, int x, int y, int block) {
  return block < 4 ? picture.planes[0].from(16 * x + block % 2 * 8, 16 * y + block / 2 * 8)
                   : picture.planes[block - 3].from(8 * x, 8 * y);
}

FRAMEPIPE_INLINE Block source_quadrant(const PictureView& picture, int x, int y, int quadrant) {
  return load_aligned_block(picture.source.planes[0], 16 * x + quadrant % 2 * 8,
                            16 * y + quadrant / 2 * 8);
}

}  // namespace framepipe::encode::h26x::h264
