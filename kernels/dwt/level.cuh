#pragma once

// One level of the transform and of its inverse, as a lane works on it: where its coefficients lie,
// and how they are stored and loaded.

#include "kernels/common/cuda/samples.cuh"
#include "kernels/common/planes.h"
#include "kernels/dwt/cuda_transform.h"
#include "kernels/dwt/lifting.cuh"

namespace framepipe::kernels::cuda {

struct Level {
  Plane picture;  ///< the samples, or the level before's low band
  Plane low;
  Plane details;   ///< in quadrant layout
  int first_band;  ///< of this level, among a frame's `bands`
  int bands;
  int depth;
};

/// Where a lane works in a level's picture.
struct LanePlace {
  int frame;
  int x;  ///< half of it in a band
  int first_pair;
  int end_pair;
  bool writes;
  int read_x;  ///< lanes past the sides read something, which nothing uses
  /// The whole warp is clear of the sides, and its bands are aligned. Where this is a constant, the
  /// compiler drops the checks of both.
  bool is_inner;

  /// `first_pair` must be even.
  __device__ LanePlace in_next_level() const {
    return {frame, x / 2, first_pair / 2, ceil_div(end_pair, 2), writes, read_x / 2, is_inner};
  }

  __device__ bool has(int pair) const { return pair >= first_pair && pair < end_pair; }
};

/// Lifts pairs of rows along their length, once they have been lifted down the columns, and stores
/// their bands.
template <typename Bank, int kColumns, bool kSumEnergies>
class Analysis {
 public:
  using Row = LaneRow<kColumns>;

  __device__ Analysis(const Level& level, const LanePlace& place)
      : level_(level), place_(place), along_(place.x, level.picture.width, place.is_inner) {}

  /// Leaves the low band, not yet scaled, in the even columns of `low`. Every lane must call this.
  __device__ void store_details(Row& low, Row& high, int pair) {
    along_.lift(low);
    if (!place_.has(pair)) return;
    along_.lift(high);
    if (!place_.writes) return;
    const int lows = level_.low.width - band_x();
    const int highs = level_.picture.width / 2 - band_x();
    float* row = level_.details.row<float>(place_.frame, pair) + band_x();
    add_energy(0, store_band(low, 1, 1, row + level_.low.width, highs));
    if (pair >= level_.picture.height / 2) return;
    row = level_.details.row<float>(place_.frame, level_.low.height + pair) + band_x();
    add_energy(1, store_band(high, 0, 1, row, lows));
    add_energy(2, store_band(high, 1, Bank::kDiagonalScale, row + level_.low.width, highs));
  }

  __device__ void store_low(const Row& low, int pair) const {
    if (!place_.writes) return;
    store_band(low, 0, 1 / Bank::kDiagonalScale,
               level_.low.row<float>(place_.frame, pair) + band_x(), level_.low.width - band_x());
  }

  /// Every lane must call this.
  __device__ void add_energies_to(unsigned long long* energies) {
    if constexpr (kSumEnergies) {
      energies += place_.frame * level_.bands + level_.first_band;
#pragma unroll
      for (int band = 0; band < kDetailBands; ++band) {
        for (int step = kWarpSize / 2; step > 0; step /= 2)
          sums_[band] += __shfl_down_sync(kWholeWarp, sums_[band], step);
        if (threadIdx.x == 0) atomicAdd(energies + band, sums_[band]);
      }
    }
  }

 private:
  static constexpr int kPairs = kColumns / 2;

  __device__ int band_x() const { return place_.x / 2; }

  __device__ void add_energy(int band, float energy) {
    if constexpr (kSumEnergies)
      sums_[band] += __float2ull_rn(energy * (1 / energy_unit(level_.depth)));
  }

  /// Writes the first `count` of `row`'s even or odd columns, times `scale`, and returns their sum
  /// of squares.
  __device__ float store_band(const Row& row, int parity, float scale, float* target,
                              int count) const {
    if (place_.is_inner) count = kPairs;
    Packed<float, kPairs> packed;
    float energy = 0;
#pragma unroll
    for (int i = 0; i < kPairs; ++i) {
      const float value = row[2 * i + parity] * scale;
      packed.words[i] = __float_as_uint(value);
      if (i < count) energy = fmaf(value, value, energy);
    }
    if (place_.is_inner ||
        (count >= kPairs && reinterpret_cast<std::uintptr_t>(target) % sizeof packed == 0)) {
      packed.store(target);
    } else {
#pragma unroll
      for (int i = 0; i < kPairs; ++i) {
        if (i < count) target[i] = packed.as_float(i);
      }
    }
    return energy;
  }

  const Level& level_;
  LanePlace place_;
  RowLifter<Bank, kColumns> along_;
  unsigned long long sums_[kDetailBands] = {};
};

/// Loads pairs of rows of a level's bands, a pair ahead of their use, and undoes their lifting.
template <typename Bank, int kColumns>
class Synthesis {
 public:
  using Row = LaneRow<kColumns>;
  static constexpr int kPairs = kColumns / 2;
  using Band = Packed<float, kPairs>;

  /// Shrinks each detail band by its entry in `thresholds`, unless that is null.
  __device__ Synthesis(const Level& level, const LanePlace& place, const float* thresholds)
      : level_(level), place_(place), along_(place.x, level.picture.width, place.is_inner) {
    if (thresholds == nullptr) return;
#pragma unroll
    for (int band = 0; band < kDetailBands; ++band)
      limits_[band] = thresholds[place.frame * level.bands + level.first_band + band];
  }

  __device__ Band load_low(int k) const {
    return Band::load(level_.low.row<float>(place_.frame, low_y(k)) + place_.read_x / 2);
  }

  __device__ void load_details(int k) {
    const int low_x = place_.read_x / 2;
    const int high_x = level_.low.width + low_x;
    const int height = level_.picture.height;
    next_[0] = load_band(level_.details.row<float>(place_.frame, low_y(k)), high_x);
    if (!place_.is_inner && height == 1) return;
    const float* row = level_.details.row<float>(
        place_.frame, level_.low.height + reflect_index(2 * k + 1, height) / 2);
    next_[1] = Band::load(row + low_x);
    next_[2] = load_band(row, high_x);
  }

  /// Takes pair k's low band and the details last loaded, which must be its own, and loads the next
  /// pair's. Gives the rows of pair k - kStages. `last` is as for ColumnLifter.
  __device__ void unlift(const Band& low, int k, Row& even, Row& odd, int last = kEndless) {
#pragma unroll
    for (int i = 0; i < kPairs; ++i) {
      even[2 * i] = low.as_float(i) * Bank::kDiagonalScale;
      even[2 * i + 1] = detail(0, i);
      odd[2 * i] = detail(1, i);
      odd[2 * i + 1] = detail(2, i) * (1 / Bank::kDiagonalScale);
    }
    load_details(k + 1);
    along_.unlift(even);
    along_.unlift(odd);
    down_.unlift(even, odd, last);
  }

 private:
  __device__ int low_y(int k) const { return reflect_index(2 * k, level_.picture.height) / 2; }

  /// Coefficients from `x` on; any past the row's end mean nothing.
  __device__ Band load_band(const float* row, int x) const {
    const int width = level_.picture.width;
    if (place_.is_inner) return Band::load(row + x);
    if (x % kPairs == 0) return Band::load(row + (x < width ? x : 0));
    Band packed;
#pragma unroll
    for (int i = 0; i < kPairs; ++i) packed.words[i] = __float_as_uint(row[min(x + i, width - 1)]);
    return packed;
  }

  __device__ float detail(int band, int i) const {
    const float value = next_[band].as_float(i);
    return value - fminf(fmaxf(value, -limits_[band]), limits_[band]);
  }

  const Level& level_;
  LanePlace place_;
  RowLifter<Bank, kColumns> along_;
  ColumnLifter<Bank, kColumns> down_;
  float limits_[kDetailBands] = {};
  Band next_[kDetailBands] = {};
};

}  // namespace framepipe::kernels::cuda
