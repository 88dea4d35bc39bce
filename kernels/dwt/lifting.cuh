#pragma once

// Wavelet lifting in registers. A lane holds a few adjacent columns: along a row it borrows its
// neighbours' end samples by shuffles, and down the columns it carries the last rows' partial
// results. At the top and bottom the rows are reflected. At the sides a sample takes its inner
// neighbour twice, which comes to the same, and lets every lane load its columns in one access. So
// it does at the bottom, where the rows come from another level and cannot be read again.

#include "kernels/common/cuda/launch.cuh"
#include "kernels/dwt/dwt.h"

namespace framepipe::kernels::cuda {

/// A lane's part of a row, its even and odd columns interleaved.
template <int kColumns>
using LaneRow = float[kColumns];

/// As the distance to a last row or column: there is none, or the samples go on reflected.
inline constexpr int kEndless = 1 << 30;

// A filter bank is `kStages` pairs of steps. `predict` gives what an odd sample gains from the sum
// of its neighbours, and `update` the same for an even one. The two axes' scales cancel but in
// the diagonal band, which is multiplied by `kDiagonalScale`, and the low one, divided by it.

struct Cdf97 {
  static constexpr int kStages = 2;
  static constexpr float kDiagonalScale = cdf97::kScale * cdf97::kScale;

  __device__ static float predict(int stage, float sum) {
    return sum * (stage == 0 ? cdf97::kAlpha : cdf97::kGamma);
  }
  __device__ static float update(int stage, float sum) {
    return sum * (stage == 0 ? cdf97::kBeta : cdf97::kDelta);
  }
};

/// Its whole numbers stay far below 2^24, so floats hold them exactly.
struct Cdf53 {
  static constexpr int kStages = 1;
  static constexpr float kDiagonalScale = 1;

  __device__ static float predict(int /*stage*/, float sum) { return -floorf(sum * 0.5F); }
  __device__ static float update(int /*stage*/, float sum) {
    return floorf(fmaf(sum, 0.25F, 0.5F));
  }
};

/// Lifting along a row. The first and last lanes' results mean nothing.
template <typename Bank, int kColumns>
class RowLifter {
 public:
  /// `x` is the lane's first column. A row of one sample is lifted as two, the second made up.
  /// `is_inner` promises that the lane has neither end of the row.
  __device__ RowLifter(int x, int width, bool is_inner)
      : is_first_(!is_inner && x == 0),
        is_single_(!is_inner && width == 1),
        last_(is_inner ? kEndless : max(width, 2) - 1 - x) {}

  __device__ void lift(LaneRow<kColumns>& row) const {
    if (is_single_) row[1] = row[0];
#pragma unroll
    for (int stage = 0; stage < Bank::kStages; ++stage) {
      predict<1>(row, stage);
      update<1>(row, stage);
    }
  }

  __device__ void unlift(LaneRow<kColumns>& row) const {
    if (is_single_) row[1] = 0;
#pragma unroll
    for (int stage = Bank::kStages - 1; stage >= 0; --stage) {
      update<-1>(row, stage);
      predict<-1>(row, stage);
    }
  }

 private:
  __device__ float neighbours(int i, float left, float right) const {
    return left + (i == last_ ? left : right);
  }

  template <int kSign>
  __device__ void predict(LaneRow<kColumns>& row, int stage) const {
    const float next = __shfl_down_sync(kWholeWarp, row[0], 1);
#pragma unroll
    for (int i = 1; i < kColumns; i += 2) {
      row[i] += kSign * Bank::predict(
                            stage, neighbours(i, row[i - 1], i + 1 < kColumns ? row[i + 1] : next));
    }
  }

  template <int kSign>
  __device__ void update(LaneRow<kColumns>& row, int stage) const {
    const float borrowed = __shfl_up_sync(kWholeWarp, row[kColumns - 1], 1);
    const float previous = is_first_ ? row[1] : borrowed;
#pragma unroll
    for (int i = 0; i < kColumns; i += 2) {
      row[i] +=
          kSign * Bank::update(stage, neighbours(i, i > 0 ? row[i - 1] : previous, row[i + 1]));
    }
  }

  bool is_first_;
  bool is_single_;
  int last_;  ///< the row's last column, counted from the lane's first
};

/// Lifting down the columns, two rows at a time. Its first `2 * kStages` results mean nothing.
template <typename Bank, int kColumns>
class ColumnLifter {
 public:
  /// Takes samples of rows 2k - 1 and 2k, and leaves the low and high rows of pair k - kStages.
  /// `last` is the picture's last row less 2k.
  __device__ void lift(LaneRow<kColumns>& odd_to_high, LaneRow<kColumns>& even_to_low,
                       int last = kEndless) {
#pragma unroll
    for (int i = 0; i < kColumns; ++i) {
      float odd = odd_to_high[i];
      float even = even_to_low[i];
#pragma unroll
      for (int stage = 0; stage < Bank::kStages; ++stage) {
        if (last + 2 * stage == -1) even = even_[stage][i];
        float high = odd + Bank::predict(stage, even_[stage][i] + even);
        if (last + 2 * stage == -2) high = odd_[stage][i];
        const float low = even_[stage][i] + Bank::update(stage, odd_[stage][i] + high);
        odd = odd_[stage][i];
        even_[stage][i] = even;
        odd_[stage][i] = high;
        even = low;
      }
      odd_to_high[i] = odd_[Bank::kStages - 1][i];
      even_to_low[i] = even;
    }
  }

  /// Takes the low and high rows of pair k, and leaves the samples of pair k - kStages.
  /// `last` is as for `lift`, but counts only if that row is odd.
  __device__ void unlift(LaneRow<kColumns>& low_to_even, LaneRow<kColumns>& high_to_odd,
                         int last = kEndless) {
#pragma unroll
    for (int i = 0; i < kColumns; ++i) {
#pragma unroll
      for (int stage = Bank::kStages - 1; stage >= 0; --stage) {
        const float high = high_to_odd[i];
        float even = low_to_even[i] - Bank::update(stage, odd_[stage][i] + high);
        if (last + 2 * (Bank::kStages - 1 - stage) == -1) even = even_[stage][i];
        low_to_even[i] = even_[stage][i];
        high_to_odd[i] = odd_[stage][i] - Bank::predict(stage, even_[stage][i] + even);
        even_[stage][i] = even;
        odd_[stage][i] = high;
      }
    }
  }

 private:
  float even_[Bank::kStages][kColumns] = {};
  float odd_[Bank::kStages][kColumns] = {};
};

}  // namespace framepipe::kernels::cuda
