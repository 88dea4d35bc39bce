#pragma once

// A picture while it is being coded, as the kernels see it.
//
// The encoder uses the part of HEVC that suits a GPU and gives most of the compression: trees of
// 32x32, one slice, and one reference in each list. An inter unit is a whole tree or a cell, with
// transforms down to 8x8. An intra unit is one transform, of 8x8 or more. The picture is padded to
// whole cells. Clause numbers are those of ITU-T H.265.
//
// A tree's 16 blocks of 8x8 are numbered in z-order, so that each cell and transform has a run of
// them. Sizes are given as their log2.

#include <cstdint>

#include "encode/h26x/picture.h"

namespace framepipe::encode::h26x::hevc {

inline constexpr int kBlockLog2 = 3;
inline constexpr int kCellLog2 = 4;
inline constexpr int kTreeLog2 = 5;

/// MaxNumMergeCand.
inline constexpr int kMergeCandidates = 5;

/// A wavefront takes as long as its longest chain of trees, so most are cut into tiles.
inline constexpr int kTileColumns = 16;
inline constexpr int kTileRows = 8;

/// The samples of every depth have 16 bits.
using WideSamples = SamplesOf<std::uint16_t>;

/// The column and the row of a block, from its number; and the number from them.
FRAMEPIPE_INLINE int column_of(int block) { return (block & 1) | (block >> 1 & 2); }
FRAMEPIPE_INLINE int row_of(int block) { return column_of(block >> 1); }
FRAMEPIPE_INLINE int block_at(int column, int row) {
  return (column & 1) | (row & 1) << 1 | (column & 2) << 1 | (row & 2) << 2;
}

FRAMEPIPE_INLINE int blocks_in(int log2) { return 1 << 2 * (log2 - kBlockLog2); }

/// The levels of 4x4 coefficients, in scan order.
struct alignas(16) LevelGroup {
  std::int16_t values[16];
};

/// How an inter unit's motion is coded.
struct CodedMotion {
  static constexpr int kNoMerge = 255;

  Vector mvd[2];
  std::uint8_t merge_index;
  std::uint8_t predictors;  ///< mvp_l0_flag and mvp_l1_flag, as bits

  FRAMEPIPE_HD bool is_merged() const { return merge_index != kNoMerge; }
};

struct CodingTree {
  /// In a tree's levels. A transform's groups lie in scan order, from its first block's on.
  static constexpr int kGroups = 96;

  std::uint64_t groups[3];  ///< for each plane, a bit for each group that has levels
  // For each cell.
  CodedMotion motion[4];
  std::uint8_t unit_log2[4];
  std::uint8_t transform_log2[4];
  std::uint8_t intra_cells;  ///< a bit for each

  std::uint8_t intra_modes[16];
  std::uint8_t qp;
  /// The units before the first with a residual have the quantizer of the tree before (8.6.1).
  std::uint8_t predicted_qp;
  std::uint8_t first_coded;

  /// Where a block's groups start among its plane's, and among the tree's.
  FRAMEPIPE_HD static int first_group(int plane, int block) {
    return plane == 0 ? 4 * block : block;
  }
  FRAMEPIPE_HD static int first_levels(int plane, int block) {
    return first_group(plane, block) + (plane == 0 ? 0 : 48 + 16 * plane);
  }

  /// The bits of the square that holds `block` and has a size of `log2` in luma.
  FRAMEPIPE_HD std::uint64_t groups_in(int plane, int block, int log2) const {
    const int count = first_group(plane, blocks_in(log2));
    return groups[plane] >> first_group(plane, block & -blocks_in(log2)) &
           ~std::uint64_t{0} >> (64 - count);
  }

  FRAMEPIPE_HD bool has_residual(int block, int log2) const {
    return (groups_in(0, block, log2) | groups_in(1, block, log2) | groups_in(2, block, log2)) != 0;
  }
  FRAMEPIPE_HD bool is_intra(int cell) const { return (intra_cells >> cell & 1) != 0; }
  FRAMEPIPE_HD bool is_skipped(int cell) const {
    return !is_intra(cell) && motion[cell].is_merged() && !has_residual(4 * cell, unit_log2[cell]);
  }
};

using Proposal = ProposalOf<1>;

/// A picture as a decoder has it.
struct Reconstruction {
  Picture420Of<std::uint16_t> samples;
  /// Only in a reference: the first 8 bits of luma at each of the 16 quarter-sample phases.
  Samples phases;
  int phase_stride;
  Motion* motion;    ///< for each cell
  int distances[2];  ///< its order count, less that of each of its references

  /// A Block or a BlockPair of a reference.
  template <typename Blocks>
  FRAMEPIPE_INLINE Blocks luma_at(Position place) const {
    Samples plane = phases;
    plane.origin += ((place.x & 3) + 4 * (place.y & 3)) * phase_stride;
    return load_blocks<Blocks>(plane, place.x >> 2, place.y >> 2);
  }
};

struct PictureView : PictureBase {
  Picture420 fine_source;
  Reconstruction output;
  Reconstruction references[2];
  int colocated;  ///< the list whose reference gives the temporal vectors

  Proposal* proposals;  ///< for each cell
  CodingTree* trees;
  LevelGroup* levels;
};

struct PictureSet : PictureSetOf<PictureView> {
  static constexpr int kMotionsInCell = 1;

  int depth;

  FRAMEPIPE_HD int tree_columns() const { return (columns + 1) / 2; }
  FRAMEPIPE_HD int tree_rows() const { return (rows + 1) / 2; }
  FRAMEPIPE_HD int tree_address(int x, int y) const { return y * tree_columns() + x; }

  /// Each row of trees is a stream, and a unit is a cell. Clause 9.3.2.2 gives the fork.
  FRAMEPIPE_HD StreamLayout streams() const {
    return {tree_rows(), 4 * tree_columns(), tree_columns() > 1 ? 8 : 0};
  }

  /// A bit for each cell of a tree that is in the picture.
  FRAMEPIPE_HD int cells_of(int x, int y) const {
    return (2 * x + 1 < columns ? 15 : 5) & (2 * y + 1 < rows ? 15 : 3);
  }
  FRAMEPIPE_HD int cell_address(int x, int y, int cell) const {
    return address(2 * x + cell % 2, 2 * y + cell / 2);
  }

  /// Whether the block at `x` and `y` is in the picture and is decoded before another (6.4.1).
  FRAMEPIPE_HD bool precedes(int x, int y, int other_x, int other_y) const {
    const auto order = [&](int column, int row) {
      return 16 * tree_address(column / 4, row / 4) + block_at(column, row);
    };
    return x >= 0 && y >= 0 && x < 2 * columns && y < 2 * rows &&
           order(x, y) < order(other_x, other_y);
  }

  FRAMEPIPE_HD int clip(int sample) const { return clamp(sample, 0, (1 << depth) - 1); }

  FRAMEPIPE_HD int source_sample(const PictureView& picture, int plane, int x, int y) const {
    const int coarse = *picture.source.planes[plane].at(x, y);
    return depth == 8 ? coarse
                      : coarse << (depth - 8) | *picture.fine_source.planes[plane].at(x, y);
  }

  /// Four samples, from an `x` that is a multiple of 4.
  FRAMEPIPE_HD Row source_row(const PictureView& picture, int plane, int x, int y) const {
    const auto widen = [&](const Picture420& bytes) {
      const Row row = load_aligned<std::uint32_t>(bytes.planes[plane].at(x, y));
      return make_wide_row([&](int i) { return sample_of(row, i); });
    };
    const Row coarse = widen(picture.source);
    return depth == 8 ? coarse : coarse << (depth - 8) | widen(picture.fine_source);
  }
};

}  // namespace framepipe::encode::h26x::hevc
