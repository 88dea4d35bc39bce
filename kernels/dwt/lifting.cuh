#pragma once

// Wavelet lifting in registers. A lane holds a few adjacent columns: along a row it borrows its
// neighbours' end samples by shuffles, and down the columns it carries one partial sum for each
// step. At a border a sample takes its inner neighbour twice, which is the same as reflecting.
//
// Where `is_inner` is true, the caller promises that no border is near, and nothing is checked. The
// results are the same to the bit either way.

#include "kernels/common/cuda/launch.cuh"
#include "kernels/dwt/dwt.h"

namespace framepipe::kernels::cuda {

/// A lane's part of a row, its even and odd columns interleaved.
template <int kColumns>
using LaneRow = float[kColumns];

// A filter bank is `kSteps` steps, on odd and even samples in turn. In each, a sample gains both
// its neighbours times `weight`, and is then `rounded`. The two axes' scales cancel but in the
// diagonal band, which is multiplied by `kDiagonalScale`, and the low one, divided by it.

struct Cdf97 {
  static constexpr int kSteps = 4;
  static constexpr float kDiagonalScale = cdf97::kScale * cdf97::kScale;

  __device__ static float weight(int step) {
    return step == 0   ? cdf97::kAlpha
           : step == 1 ? cdf97::kBeta
           : step == 2 ? cdf97::kGamma
                       : cdf97::kDelta;
  }
  __device__ static float rounded(float value, bool /*is_inverse*/) { return value; }
};

/// Its numbers are quarters that stay far below 2^22, so floats hold them exactly.
struct Cdf53 {
  static constexpr int kSteps = 2;
  static constexpr float kDiagonalScale = 1;

  __device__ static float weight(int step) { return step == 0 ? -0.5F : 0.25F; }

  /// A tie goes up, and so in the inverse it goes down.
  __device__ static float rounded(float value, bool is_inverse) {
    return floorf(value + (is_inverse ? 0.25F : 0.5F));
  }
};

/// A bank's steps, in the order of the transform or of its inverse.
template <typename Bank, bool kIsInverse>
struct Steps {
  static constexpr int kCount = Bank::kSteps;

  __device__ static bool is_on_odd(int step) { return (step % 2 == 0) != kIsInverse; }
  __device__ static float weight(int step) {
    return kIsInverse ? -Bank::weight(kCount - 1 - step) : Bank::weight(step);
  }
  __device__ static float rounded(float value) { return Bank::rounded(value, kIsInverse); }
};

/// Lifts along a row of `width`, at least 2, in which the lane's first column is `x`. The first and
/// last lanes' results mean nothing. Every lane must call this.
template <typename Steps, int kColumns>
__device__ void lift_row(LaneRow<kColumns>& row, int x, int width, bool is_inner) {
#pragma unroll
  for (int step = 0; step < Steps::kCount; ++step) {
    const bool is_on_odd = Steps::is_on_odd(step);
    const float borrowed = is_on_odd ? __shfl_down_sync(kWholeWarp, row[0], 1)
                                     : __shfl_up_sync(kWholeWarp, row[kColumns - 1], 1);
#pragma unroll
    for (int i = is_on_odd ? 1 : 0; i < kColumns; i += 2) {
      float left = i > 0 ? row[i - 1] : borrowed;
      float right = i + 1 < kColumns ? row[i + 1] : borrowed;
      if (!is_inner && i == 0 && x == 0) left = right;
      if (!is_inner && x + i == width - 1) right = left;
      const float weight = Steps::weight(step);
      row[i] = Steps::rounded(fmaf(weight, right, fmaf(weight, left, row[i])));
    }
  }
}

/// Lifts down the columns, two rows at a time. Its first `Steps::kCount` results mean nothing.
template <typename Steps, int kColumns>
class ColumnLifter {
 public:
  /// Takes rows `y` and `y + 1` of `height`, at least 2, and leaves those `Steps::kCount` higher.
  /// The first step is on `lower`. Rows outside the picture may hold any finite values.
  __device__ void lift(LaneRow<kColumns>& upper, LaneRow<kColumns>& lower, int y, int height,
                       bool is_inner) {
#pragma unroll
    for (int step = 0; step < Steps::kCount; ++step, --y) {
      // Row y completes the row above it, and starts the one below.
      const float weight = Steps::weight(step);
      float upward = weight;
      float downward = weight;
      if (!is_inner) {
        upward = y == 1 ? 2 * weight : y == height ? 0 : weight;
        downward = y == -1 ? 0 : y == height - 2 ? 2 * weight : weight;
      }
#pragma unroll
      for (int i = 0; i < kColumns; ++i) {
        const float above = Steps::rounded(fmaf(upward, upper[i], started_[step][i]));
        started_[step][i] = fmaf(downward, upper[i], lower[i]);
        lower[i] = upper[i];
        upper[i] = above;
      }
    }
  }

 private:
  float started_[Steps::kCount][kColumns] = {};
};

}  // namespace framepipe::kernels::cuda
