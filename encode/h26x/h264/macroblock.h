#pragma once

// A picture while it is being coded, as the kernels see it.
//
// The encoder uses the part of H.264 that suits a GPU and gives most of the compression: one slice,
// one reference in each list, partitions down to 8x8, the 8x8 transform, and Intra_8x8. So nothing
// in luma is smaller than a quadrant of a macroblock, and a thread can hold a quadrant. Quadrants
// are numbered row by row. Clause numbers are those of ITU-T H.264.

#include <cstdint>

#include "encode/h26x/picture.h"

namespace framepipe::encode::h26x::h264 {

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

using Proposal = ProposalOf<4>;

/// A picture as a decoder has it.
struct Reconstruction {
  Picture420 samples;
  /// From luma to each of three more planes, which only a reference has: the samples half a step
  /// across, half a step down, and both.
  int half_stride;
  Motion* motion;  ///< for each macroblock and quadrant

  /// A Block or a BlockPair of a reference (8.4.2.2.1).
  template <typename Blocks>
  FRAMEPIPE_INLINE Blocks luma_at(Position place) const {
    const auto at_half = [&](int x, int y) {
      Samples plane = samples.planes[0];
      plane.origin += ((x & 1) + 2 * (y & 1)) * half_stride;
      return load_blocks<Blocks>(plane, x >> 1, y >> 1);
    };
    const int x = place.x;
    const int y = place.y;
    // Of four neighbours, the pair is the one that is half a step off in only one direction.
    const int flip = x & y & ~((x >> 1) ^ (y >> 1)) & 1;
    const Blocks first = at_half((x + flip) >> 1, y >> 1);
    if (((x | y) & 1) == 0) return first;
    return average(first, at_half((x + 1 - flip) >> 1, (y + 1) >> 1));
  }
};

struct PictureView : PictureBase {
  Reconstruction output;
  Reconstruction references[2];

  // For each macroblock.
  Proposal* proposals;
  Macroblock* macroblocks;
  Levels* levels;               ///< four of luma and two of chroma
  std::uint8_t* coded_qps;      ///< kNoQp if it has no residual, and so cannot set one
  std::uint8_t* effective_qps;  ///< QPY as a decoder derives it

  std::uint8_t* last_qps;  ///< for each row

  static constexpr std::uint8_t kNoQp = 255;

  /// A change of quantizer costs bits, so one that is near enough is kept.
  FRAMEPIPE_HD int qp_after(int last_qp, int macroblock) const {
    const int distance = magnitude(qp + qp_offsets[macroblock] - last_qp * kOne);
    return distance <= 3 * kOne / 2 ? last_qp : wanted_qp(macroblock);
  }
};

/// A wavefront takes as long as its longest chain of macroblocks, so most are cut into tiles.
inline constexpr int kTileColumns = 32;
inline constexpr int kTileRows = 16;

struct PictureSet : PictureSetOf<PictureView> {
  static constexpr int kMotionsInCell = 4;

  FRAMEPIPE_HD StreamLayout streams() const { return {.count = 1, .units = columns * rows}; }
};

/// One of a macroblock's four quadrants and two chroma planes, as a plane that starts at it.
FRAMEPIPE_INLINE Samples block_of(const Picture420& picture, int x, int y, int block) {
  return block < 4 ? picture.planes[0].from(16 * x + block % 2 * 8, 16 * y + block / 2 * 8)
                   : picture.planes[block - 3].from(8 * x, 8 * y);
}

}  // namespace framepipe::encode::h26x::h264
