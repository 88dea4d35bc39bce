#pragma once

// One blur of a warp's strip, 16 rows at a time. The row pass's sums come out transposed, which is
// the very layout that the column pass takes them in, so the half-filtered image never leaves
// registers. Other instructions hold the tensor cores up, so each one that is saved counts.
//
// Both passes sum in floats. Halves would be faster, but they round each partial sum, which shifts
// a quiet plane's mean by a fiftieth of a code value.

#include <cuda_fp16.h>

#include <cstring>

#include "kernels/common/cuda/band_tile.cuh"

namespace framepipe::kernels::cuda {

/// How a column sum becomes a code value.
enum class Finish {
  kGeneral,  ///< scaled, biased, mixed with the input and saturated
  kPlain,    ///< it stays in range and has a whole bias, so one instruction scales and rounds it
  kUnit,     ///< the weights scale it, and it starts from the bias. Only for bytes
};

/// What a blur's sums start from, repeated as a lane holds them. They are loaded from memory, or
/// the compiler would copy them anew for every product.
struct SumStarts {
  float4 row;     ///< centres the row sums on zero, which gains a bit of precision as halves
  float4 column;  ///< the bias, for `Finish::kUnit`
};

struct Blur {
  Plane output;
  const uint4* bands;  ///< the row pass's matrices, then the column pass's
  const SumStarts* starts;
  int reach;
  float scale;  ///< from column sums to code values
  float bias;
};

/// 16 rows of a strip after the row pass, as the column pass's operands: one for each 8 columns.
template <typename T>
struct RowSums {
  uint2 operands[kStripBlocks<T>][2];
};

__device__ inline std::uint32_t to_half_pair(float low, float high) {
  const __half2 pair = __floats2half2_rn(low, high);
  std::uint32_t bits = 0;
  memcpy(&bits, &pair, sizeof bits);
  return bits;
}

template <typename T, int kReach>
__device__ RowSums<T> row_pass(const BandTile<T>& tile, const uint4 (&band)[kReach + 1], int y,
                               const float4& start) {
  float sums[2][kStripBlocks<T>][4];
  RowSums<T> result;
#pragma unroll
  for (int half = 0; half < 2; ++half) {
#pragma unroll
    for (auto& block : sums[half]) memcpy(block, &start, sizeof start);
    tile.template filter_rows<kReach>(band, y + 8 * half, sums[half]);
  }
#pragma unroll
  for (int block = 0; block < kStripBlocks<T>; ++block) {
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      result.operands[block][side] = {
          to_half_pair(sums[0][block][2 * side], sums[0][block][2 * side + 1]),
          to_half_pair(sums[1][block][2 * side], sums[1][block][2 * side + 1])};
    }
  }
  return result;
}

/// Writes eight rows of a strip from `y` on, from the lane's four column sums in each block.
template <typename T, Finish kFinish>
__device__ void write_rows(typename BandTile<T>::Writer& writer,
                           const float (&sums)[kStripBlocks<T>][4], const BandTile<T>& tile, int y,
                           const Blur& blur, float input_gain, float max_value) {
  if constexpr (kFinish == Finish::kUnit) {
    writer.write_words(
        {to_bytes(sums[0]), to_bytes(sums[1]), to_bytes(sums[2]), to_bytes(sums[3])});
  } else {
    StripCodes<T> codes;
#pragma unroll
    for (int block = 0; block < kStripBlocks<T>; ++block) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float sum = sums[block][i];
        if constexpr (kFinish == Finish::kPlain) {
          codes[block][i] = __float_as_uint(fmaf(sum, blur.scale, blur.bias + kRoundingBias));
        } else {
          const float input = tile.samples(block * kBandBlock, y).as_float(i);
          codes[block][i] =
              to_code(fmaf(input, input_gain, fmaf(sum, blur.scale, blur.bias)), max_value);
        }
      }
    }
    writer.write(codes);
  }
}

/// Unrolled twice, a window of two needs no moves, but that takes registers.
template <typename T, int kReach, Finish kFinish, int kUnroll>
__device__ void blur_strip(const BandTile<T>& tile, const Blur& blur, float input_gain,
                           float max_value) {
  uint4 row_band[kReach + 1];
  uint4 column_band[kReach + 1];
#pragma unroll
  for (int matrix = 0; matrix <= kReach; ++matrix) {
    row_band[matrix] = blur.bands[matrix * kWarpSize + tile.lane()];
    column_band[matrix] = blur.bands[(kReach + 1 + matrix) * kWarpSize + tile.lane()];
  }
  const float4 row_start = blur.starts->row;
  const float4 column_start = kFinish == Finish::kUnit ? blur.starts->column : float4{};

  constexpr int kHalo = kReach * kBandBlock / 2;
  RowSums<T> window[kReach + 1];
#pragma unroll
  for (int step = 0; step < kReach; ++step)
    window[step + 1] = row_pass<T, kReach>(tile, row_band, step * kBandBlock - kHalo, row_start);

  typename BandTile<T>::Writer writer(tile, blur.output);
#pragma unroll kUnroll
  for (int y = 0; y < tile.rows(); y += kBandBlock) {
#pragma unroll
    for (int step = 0; step < kReach; ++step) window[step] = window[step + 1];
    window[kReach] = row_pass<T, kReach>(tile, row_band, y + kHalo, row_start);

    float sums[2][kStripBlocks<T>][4];
#pragma unroll
    for (int block = 0; block < kStripBlocks<T>; ++block) {
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        float part[4];
        memcpy(part, &column_start, sizeof part);
#pragma unroll
        for (int step = 0; step <= kReach; ++step)
          multiply_add(part, column_band[step], window[step].operands[block][side]);
#pragma unroll
        for (int i = 0; i < 4; ++i) sums[i / 2][block][2 * side + i % 2] = part[i];
      }
    }
#pragma unroll
    for (int half = 0; half < 2; ++half)
      write_rows<T, kFinish>(writer, sums[half], tile, y + 8 * half, blur, input_gain, max_value);
  }
}

}  // namespace framepipe::kernels::cuda
