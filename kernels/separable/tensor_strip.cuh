#pragma once

// One blur of a warp's strip, 16 rows at a time. The row pass's sums come out transposed, which is
// the very layout that the column pass takes them in, so the half-filtered image never leaves
// registers. Other instructions hold the tensor cores up, so each one that is saved counts.

#include <cuda_fp16.h>

#include <cstring>

#include "kernels/common/cuda/band_tile.cuh"

namespace framepipe::kernels::cuda {

/// What a blur's sums start from, repeated as a lane holds them. They are loaded from memory, or
/// the compiler would copy them anew for every product.
struct SumStarts {
  float4 row;        ///< centres the row sums on zero, which gains a bit of precision as halves
  uint2 row_halves;  ///< the same, rounded
  float4 column;     ///< makes up for that rounding
};

struct Blur {
  Plane output;
  const uint4* bands;  ///< the row pass's matrices, then the column pass's
  const SumStarts* starts;
  int reach;
  float scale;  ///< from column sums to code values
  float bias;

  /// A plain blur stays in range and has a whole `bias`, so one instruction scales and rounds it.
  __device__ std::uint32_t plain_code(float sum) const {
    return __float_as_uint(fmaf(sum, scale, bias + kRoundingBias));
  }
};

/// A lane's part of a blur's matrices.
template <int kReach>
struct BlurBands {
  uint4 row[kReach + 1];
  uint4 column[kReach + 1];

  __device__ explicit BlurBands(const Blur& blur) {
    const uint4* own = blur.bands + threadIdx.x % kWarpSize;
#pragma unroll
    for (int matrix = 0; matrix <= kReach; ++matrix) {
      row[matrix] = own[matrix * kWarpSize];
      column[matrix] = own[(kReach + 1 + matrix) * kWarpSize];
    }
  }
};

/// For each 16 of a strip's `rows` from `y` on, calls `column_pass(window, y)` with the results of
/// `row_pass` for all the rows that they need.
template <int kReach, typename RowPass, typename ColumnPass>
__device__ void slide_window(int rows, const RowPass& row_pass, const ColumnPass& column_pass) {
  constexpr int kHalo = kReach * kBandBlock / 2;
  decltype(row_pass(0)) window[kReach + 1];
#pragma unroll
  for (int step = 0; step < kReach; ++step) window[step + 1] = row_pass(step * kBandBlock - kHalo);
#pragma unroll 1
  for (int y = 0; y < rows; y += kBandBlock) {
#pragma unroll
    for (int step = 0; step < kReach; ++step) window[step] = window[step + 1];
    window[kReach] = row_pass(y + kHalo);
    column_pass(window, y);
  }
}

/// 16 rows of a strip after the row pass, as halves: an operand for each of its blocks.
template <typename T>
struct RowSums {
  uint4 blocks[kStripBlocks<T>];
};

__device__ inline std::uint32_t to_half_pair(float low, float high) {
  const __half2 pair = __floats2half2_rn(low, high);
  std::uint32_t bits = 0;
  memcpy(&bits, &pair, sizeof bits);
  return bits;
}

/// The first or the second operand, of two that are kept together.
__device__ inline uint2 half_of(const uint4& both, int index) {
  return index == 0 ? uint2{both.x, both.y} : uint2{both.z, both.w};
}

/// Sums rows in floats. Its bands are `BandLayout::kX` and `kY`.
template <typename T, int kReach, bool kPlain>
__device__ void blur_strip(const BandTile<T>& tile, const Blur& blur, float input_gain,
                           float max_value) {
  const BlurBands<kReach> bands(blur);
  const float4 start = blur.starts->row;
  typename BandTile<T>::Writer writer(tile, blur.output);

  // A block's x and y are the operand for its first eight columns, and z and w for the rest.
  const auto row_pass = [&](int y) {
    float sums[2][kStripBlocks<T>][4];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
#pragma unroll
      for (auto& block : sums[half]) memcpy(block, &start, sizeof start);
      tile.template filter_rows<kReach>(bands.row, y + 8 * half, sums[half]);
    }
    RowSums<T> result;
#pragma unroll
    for (int block = 0; block < kStripBlocks<T>; ++block) {
      const auto pair = [&](int half, int side) {
        return to_half_pair(sums[half][block][2 * side], sums[half][block][2 * side + 1]);
      };
      result.blocks[block] = {pair(0, 0), pair(1, 0), pair(0, 1), pair(1, 1)};
    }
    return result;
  };

  slide_window<kReach>(tile.rows(), row_pass, [&](const auto& window, int y) {
    StripCodes<T> codes[2];
#pragma unroll
    for (int block = 0; block < kStripBlocks<T>; ++block) {
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        float sums[4] = {};
#pragma unroll
        for (int step = 0; step <= kReach; ++step)
          multiply_add(sums, bands.column[step], half_of(window[step].blocks[block], side));
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          const int half = i / 2;
          const int column = 2 * side + i % 2;
          if constexpr (kPlain) {
            codes[half][block][column] = blur.plain_code(sums[i]);
          } else {
            const float input = tile.samples(block * kBandBlock, y + 8 * half).as_float(column);
            codes[half][block][column] =
                to_code(fmaf(input, input_gain, fmaf(sums[i], blur.scale, blur.bias)), max_value);
          }
        }
      }
    }
    writer.write(codes[0]);
    writer.write(codes[1]);
  });
}

/// Writes a strip of bytes from the top down, 16 rows at a time, from transposed sums.
class TransposingWriter {
 public:
  using Tile = BandTile<std::uint8_t>;
  static constexpr int kBlocks = kStripBlocks<std::uint8_t>;

  __device__ TransposingWriter(const Tile& tile, const Plane& output)
      : pitch_(output.pitch),
        rows_left_(tile.rows() - first_row()),
        target_(tile.strip_row(output, first_row()) + Tile::lane() % 4 * 16) {}

  /// A word is a square of two columns from `lane / 4 * 2` on, in two rows from `lane % 4 * 2` on.
  /// A block's x is for the first eight rows, and its y for the rest. Every lane must call this.
  __device__ void write(const uint2 (&squares)[kBlocks]) {
    // With these gaps between blocks, there are no bank conflicts.
    const auto start_of = [](int block) { return block * 17 + block / 2 * 2; };
    __shared__ uint4 exchange[kTileWarps][kBlocks * 17 + 2];
    uint4* slots = exchange[threadIdx.x / kWarpSize];
    const int lane = Tile::lane();
    __syncwarp();
#pragma unroll
    for (int block = 0; block < kBlocks; ++block)
      reinterpret_cast<uint2*>(slots + start_of(block))[lane] = squares[block];
    __syncwarp();

    // A slot has a pair of columns in eight rows, and the slot after it has the other eight.
    const uint4* own = slots + start_of(lane % 8 / 2) + 2 * (lane / 8 * 2 + lane % 2);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const uint4 chunk = load_matrices_transposed(own + half);
      if (rows_left_ > 4 * half)
        __stcs(reinterpret_cast<uint4*>(target_ + 4 * half * pitch_), chunk);
    }
    target_ += kBandBlock * pitch_;
    rows_left_ -= kBandBlock;
  }

 private:
  /// The order of a slot's rows is 0, 1, 8, 9, 2, 3, 10, 11.
  __device__ static int first_row() {
    const int index = Tile::lane() / 4;
    return index % 2 + index / 2 % 2 * 8 + index / 4 * 2;
  }

  std::int64_t pitch_;
  int rows_left_;
  std::byte* target_;
};

/// A plain blur of 8-bit samples sums its rows in halves. As they come, those are the column pass's
/// first operand, and need neither converting nor moving. Each product rounds them, but five such
/// errors and those of the taps stay under half a code value. Its bands are `BandLayout::kXInPairs`
/// and `kYTransposed`.
template <int kReach>
__device__ void blur_strip_in_halves(const BandTile<std::uint8_t>& tile, const Blur& blur) {
  constexpr int kBlocks = TransposingWriter::kBlocks;
  const BlurBands<kReach> bands(blur);
  const uint2 row_start = blur.starts->row_halves;
  const float4 column_start = blur.starts->column;
  TransposingWriter writer(tile, blur.output);

  const auto row_pass = [&](int y) {
    uint2 sums[2][kBlocks];
#pragma unroll
    for (int half = 0; half < 2; ++half) {
#pragma unroll
      for (uint2& block : sums[half]) block = row_start;
      tile.filter_rows<kReach>(bands.row, y + 8 * half, sums[half]);
    }
    RowSums<std::uint8_t> result;
#pragma unroll
    for (int i = 0; i < kBlocks; ++i)
      result.blocks[i] = {sums[0][i].x, sums[0][i].y, sums[1][i].x, sums[1][i].y};
    return result;
  };

  slide_window<kReach>(tile.rows(), row_pass, [&](const auto& window, int /*y*/) {
    uint2 squares[kBlocks];
#pragma unroll
    for (int block = 0; block < kBlocks; ++block) {
      const auto square = [&](int half) {
        float sums[4];
        memcpy(sums, &column_start, sizeof sums);
#pragma unroll
        for (int step = 0; step <= kReach; ++step)
          multiply_add(sums, window[step].blocks[block], half_of(bands.column[step], half));
        return Packed<std::uint8_t, 4>::pack({blur.plain_code(sums[0]), blur.plain_code(sums[2]),
                                              blur.plain_code(sums[1]), blur.plain_code(sums[3])})
            .words[0];
      };
      squares[block] = {square(0), square(1)};
    }
    writer.write(squares);
  });
}

}  // namespace framepipe::kernels::cuda
