#pragma once

// One level of the transform and of its inverse, as a lane works on it: where its coefficients lie,
// and how they are stored and loaded. `is_inner` is as in lifting.cuh, and also promises that the
// bands are aligned.

#include "kernels/common/cuda/async_copy.cuh"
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

  // An axis of one sample is lifted as two, the second made up.
  __device__ int lifted_width() const { return max(picture.width, 2); }
  __device__ int lifted_height() const { return max(picture.height, 2); }
};

/// Where a lane works in a level's picture.
struct LanePlace {
  int frame;
  int x;       ///< of its first column; in a band, that is at `x / 2`
  int read_x;  ///< lanes past the sides read something, which nothing uses
  bool writes;

  __device__ LanePlace in_next_level() const { return {frame, x / 2, read_x / 2, writes}; }
};

/// Two rows of a picture, on their way through shared memory.
template <typename T, int kColumns>
struct LoadedRows {
  Packed<T, kColumns> rows[2][kWarpSize];

  __device__ void request(const Plane& picture, const LanePlace& place, int pair, bool is_inner) {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      const int y = is_inner ? 2 * pair + row : clamp_index(2 * pair + row, picture.height);
      copy_async(rows[row][threadIdx.x], picture.row<T>(place.frame, y) + place.read_x);
    }
  }

  __device__ void read(LaneRow<kColumns> (&samples)[2]) const {
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      const Packed<T, kColumns> packed = rows[row][threadIdx.x];
#pragma unroll
      for (int i = 0; i < kColumns; ++i) samples[row][i] = packed.as_float(i);
    }
  }
};

/// Lifts pairs of rows both ways, which leaves their bands interleaved and not yet scaled. Every
/// lane must make the same calls.
template <typename Bank, int kColumns>
class Splitter {
 public:
  using Row = LaneRow<kColumns>;
  static constexpr int kDelay = Bank::kSteps / 2;  ///< in pairs of rows

  __device__ Splitter(const Level& level, const LanePlace& place) : level_(level), x_(place.x) {}

  /// Takes the rows of `pair + kDelay`, and leaves those of `pair`.
  __device__ void lift_down(Row (&rows)[2], int pair, bool is_inner) {
    down_.lift(rows[0], rows[1], 2 * (pair + kDelay), level_.lifted_height(), is_inner);
  }

  __device__ void lift_along(Row& row, bool is_inner) const {
    if (!is_inner && level_.picture.width == 1) row[1] = row[0];
    lift_row<Forward>(row, x_, level_.lifted_width(), is_inner);
  }

 private:
  using Forward = Steps<Bank, false>;

  const Level& level_;
  int x_;
  ColumnLifter<Forward, kColumns> down_;
};

/// What is kept of a level's detail bands.
enum class Keep { kBands, kBandsAndEnergies, kDiagonalAndEnergies };

/// Splits pairs of rows, and stores their bands.
template <typename Bank, int kColumns, Keep kKeep>
class Analysis {
 public:
  static constexpr int kPairs = kColumns / 2;

  __device__ Analysis(const Level& level, const LanePlace& place)
      : level_(level), place_(place), splitter_(level, place) {}

  /// Takes rows as `Splitter::lift_down` does, and gives the low band of `pair`. The other bands
  /// are made only if the pair `is_kept`. Every lane must call this.
  __device__ void split(LaneRow<kColumns> (&rows)[2], int pair, bool is_kept, bool is_inner,
                        LaneRow<kPairs>& low) {
    auto& [even, odd] = rows;
    splitter_.lift_down(rows, pair, is_inner);
    splitter_.lift_along(even, is_inner);
#pragma unroll
    for (int i = 0; i < kPairs; ++i) low[i] = __fmul_rn(even[2 * i], 1 / Bank::kDiagonalScale);
    if (!is_kept || !has(pair, is_inner)) return;

    splitter_.lift_along(odd, is_inner);
    LaneRow<kPairs> bands[kDetailBands];
#pragma unroll
    for (int i = 0; i < kPairs; ++i) {
      bands[0][i] = even[2 * i + 1];
      bands[1][i] = odd[2 * i];
      bands[2][i] = odd[2 * i + 1] * Bank::kDiagonalScale;
    }
    const auto keep = [&](int band, int x, int y, int width) {
      const int count = is_inner ? kPairs : width - band_x();
      if (kKeep != Keep::kBands) add_energy(band, bands[band], count);
      if (kKeep != Keep::kDiagonalAndEnergies || band == 2)
        store(bands[band], level_.details.row<float>(place_.frame, y) + x, count, is_inner);
    };
    const Plane& corner = level_.low;
    keep(0, corner.width, pair, level_.picture.width / 2);
    if (!is_inner && pair >= level_.picture.height / 2) return;
    keep(1, 0, corner.height + pair, corner.width);
    keep(2, corner.width, corner.height + pair, level_.picture.width / 2);
  }

  __device__ void store_low(const LaneRow<kPairs>& low, int pair, bool is_inner) const {
    if (has(pair, is_inner))
      store(low, level_.low.row<float>(place_.frame, pair), level_.low.width - band_x(), is_inner);
  }

  /// Every lane must call this.
  __device__ void add_energies_to(unsigned long long* energies) const {
    if constexpr (kKeep != Keep::kBands) {
      energies += place_.frame * level_.bands + level_.first_band;
#pragma unroll
      for (int band = 0; band < kDetailBands; ++band) {
        unsigned long long sum = place_.writes ? energies_[band] : 0;
        for (int step = kWarpSize / 2; step > 0; step /= 2)
          sum += __shfl_down_sync(kWholeWarp, sum, step);
        if (threadIdx.x == 0) atomicAdd(energies + band, sum);
      }
    }
  }

 private:
  __device__ int band_x() const { return place_.x / 2; }

  __device__ bool has(int pair, bool is_inner) const {
    return is_inner || (pair >= 0 && pair < level_.low.height);
  }

  /// This and `store` take the first `count` of `values`.
  __device__ void add_energy(int band, const LaneRow<kPairs>& values, int count) {
    float energy = 0;
#pragma unroll
    for (int i = 0; i < kPairs; ++i) {
      if (i < count) energy = fmaf(values[i], values[i], energy);
    }
    energies_[band] += __float2ull_rn(energy * (1 / energy_unit(level_.depth)));
  }

  __device__ void store(const LaneRow<kPairs>& values, float* band_row, int count,
                        bool is_inner) const {
    if (!place_.writes) return;
    float* target = band_row + band_x();
    Packed<float, kPairs> packed;
#pragma unroll
    for (int i = 0; i < kPairs; ++i) packed.words[i] = __float_as_uint(values[i]);
    if (is_inner ||
        (count >= kPairs && reinterpret_cast<std::uintptr_t>(target) % sizeof packed == 0)) {
      packed.store(target);
    } else {
#pragma unroll
      for (int i = 0; i < kPairs; ++i) {
        if (i < count) target[i] = values[i];
      }
    }
  }

  const Level& level_;
  LanePlace place_;
  Splitter<Bank, kColumns> splitter_;
  unsigned long long energies_[kDetailBands] = {};
};

/// The bands for one step of a Synthesis, on their way through shared memory.
template <typename Bank, int kColumns>
struct LoadedBands {
  static constexpr int kPairs = kColumns / 2;
  using Band = Packed<float, kPairs>;

  Band details[kDetailBands][kWarpSize];

  __device__ void request(const Level& level, const LanePlace& place, int k, bool is_inner) {
    const auto request_band = [&](int band, int y, int x) {
      const int width = level.picture.width;
      const float* row = level.details.row<float>(place.frame, y);
      Band& slot = details[band][threadIdx.x];
      // What lies past the row's end means nothing.
      if (is_inner || x % kPairs == 0) {
        copy_async(slot, row + (is_inner || x < width ? x : 0));
      } else {
#pragma unroll
        for (int i = 0; i < kPairs; ++i) copy_async(slot.words[i], row + min(x + i, width - 1));
      }
    };
    const int x = place.read_x / 2;
    const int high_rows = level.picture.height / 2;
    request_band(0, is_inner ? k : clamp_index(k, level.low.height), level.low.width + x);
    if (!is_inner && high_rows == 0) {
      details[1][threadIdx.x] = details[2][threadIdx.x] = {};
      return;
    }
    const int y = level.low.height + (is_inner ? k - 1 : clamp_index(k - 1, high_rows));
    request_band(1, y, x);
    request_band(2, y, level.low.width + x);
  }

  /// Fills `rows` as `Synthesis::merge` takes them, the odd row first. The low band's places in the
  /// even row are left as they are.
  __device__ void read(LaneRow<kColumns> (&rows)[2]) const {
    const Band bands[] = {details[0][threadIdx.x], details[1][threadIdx.x],
                          details[2][threadIdx.x]};
#pragma unroll
    for (int i = 0; i < kPairs; ++i) {
      rows[1][2 * i + 1] = bands[0].as_float(i);
      rows[0][2 * i] = bands[1].as_float(i);
      rows[0][2 * i + 1] = __fmul_rn(bands[2].as_float(i), 1 / Bank::kDiagonalScale);
    }
  }
};

/// Undoes a level's lifting. Its step `k` takes the odd row `2k - 1` and the even row `2k`.
template <typename Bank, int kColumns>
class Synthesis {
 public:
  static constexpr int kPairs = kColumns / 2;

  /// Shrinks each detail band by its entry in `thresholds`, unless that is null.
  __device__ Synthesis(const Level& level, const LanePlace& place, const float* thresholds)
      : level_(level), x_(place.x) {
    if (thresholds == nullptr) return;
#pragma unroll
    for (int band = 0; band < kDetailBands; ++band)
      limits_[band] = thresholds[place.frame * level.bands + level.first_band + band];
    limits_[2] *= 1 / Bank::kDiagonalScale;
  }

  /// Takes the details of step `k` as a Splitter leaves them, and its `low` band. Leaves the
  /// samples that are `Bank::kSteps` rows higher. Every lane must call this.
  __device__ void merge(LaneRow<kColumns> (&rows)[2], const LaneRow<kPairs>& low, int k,
                        bool is_inner) {
    auto& [odd, even] = rows;
#pragma unroll
    for (int i = 0; i < kPairs; ++i) {
      even[2 * i] = low[i] * Bank::kDiagonalScale;
      shrink(even[2 * i + 1], 0);
      shrink(odd[2 * i], 1);
      shrink(odd[2 * i + 1], 2);
    }
    if (!is_inner && level_.picture.width == 1) odd[1] = even[1] = 0;
    lift_row<Inverse>(odd, x_, level_.lifted_width(), is_inner);
    lift_row<Inverse>(even, x_, level_.lifted_width(), is_inner);
    down_.lift(odd, even, 2 * k - 1, level_.lifted_height(), is_inner);
  }

 private:
  using Inverse = Steps<Bank, true>;

  __device__ void shrink(float& value, int band) const {
    value -= fminf(fmaxf(value, -limits_[band]), limits_[band]);
  }

  const Level& level_;
  int x_;
  ColumnLifter<Inverse, kColumns> down_;
  float limits_[kDetailBands] = {};
};

}  // namespace framepipe::kernels::cuda
