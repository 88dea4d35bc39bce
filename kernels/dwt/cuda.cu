// The wavelet transform and its inverse, a launch for each level.
//
// A warp walks down a strip 240 columns wide and lifts both ways in registers (lifting.cuh), with
// no shared memory and no barrier, so each level is one read and one write. It asks for the next
// two rows before it works on these.

#include <algorithm>

#include "kernels/common/cuda/samples.cuh"
#include "kernels/common/planes.h"
#include "kernels/dwt/cuda_transform.h"
#include "kernels/dwt/lifting.cuh"

namespace framepipe::kernels {
namespace cuda {
namespace {

constexpr int kStripColumns = (kWarpSize - 2) * kLaneColumns;
constexpr int kStripWarps = 4;
constexpr int kFewestPairs = 4;  // of rows, for a warp
constexpr int kMostPairs = 32;

using PackedBand = Packed<float, kLanePairs>;

/// What one launch works on.
struct Level {
  Plane picture;  ///< the samples, or the level before's low band
  Plane low;
  Plane details;    ///< in quadrant layout
  int strip_pairs;  ///< pairs of rows for each warp
  int first_band;   ///< of this level, among a frame's `bands`
  int bands;
  int depth;
};

/// Where a lane works.
struct LanePlace {
  int frame;
  int x;  ///< in the picture; half of it in a band
  int first_pair;
  int end_pair;
  bool writes;
  int read_x;  ///< lanes past the sides read something, which nothing uses

  __device__ explicit LanePlace(const Level& level)
      : frame(blockIdx.z),
        x((blockIdx.x * kStripWarps + threadIdx.y) * kStripColumns +
          (threadIdx.x - 1) * kLaneColumns),
        first_pair(blockIdx.y * level.strip_pairs),
        end_pair(min(first_pair + level.strip_pairs, level.low.height)),
        writes(threadIdx.x > 0 && threadIdx.x < kWarpSize - 1 && x < level.picture.width),
        read_x(x >= 0 && x < level.picture.width ? x : 0) {}

  __device__ static bool strip_is_in(const Level& level) {
    return static_cast<int>(blockIdx.x * kStripWarps + threadIdx.y) * kStripColumns <
           level.picture.width;
  }
};

/// Writes the first `count` of `row`'s even or odd columns, times `scale`, and returns their sum of
/// squares.
__device__ float store_band(const LaneRow& row, int parity, float scale, float* target, int count) {
  PackedBand packed;
  float energy = 0;
#pragma unroll
  for (int i = 0; i < kLanePairs; ++i) {
    const float value = row[2 * i + parity] * scale;
    packed.words[i] = __float_as_uint(value);
    if (i < count) energy = fmaf(value, value, energy);
  }
  if (count >= kLanePairs && reinterpret_cast<std::uintptr_t>(target) % sizeof packed == 0) {
    packed.store(target);
  } else {
#pragma unroll
    for (int i = 0; i < kLanePairs; ++i) {
      if (i < count) target[i] = packed.as_float(i);
    }
  }
  return energy;
}

template <typename Bank, typename T, bool kSumEnergies>
__global__ void __launch_bounds__(kStripWarps* kWarpSize)
    forward_level(Level level, unsigned long long* energies) {
  if (!LanePlace::strip_is_in(level)) return;
  const LanePlace place(level);
  const Plane& picture = level.picture;
  const auto read_row = [&](int y) {
    return Packed<T, kLaneColumns>::load(
        picture.row<T>(place.frame, reflect_index(y, picture.height)) + place.read_x);
  };

  const int band_x = place.x / 2;
  const int lows = level.low.width - band_x;
  const int highs = picture.width / 2 - band_x;
  const float per_unit = 1 / energy_unit(level.depth);
  unsigned long long sums[kDetailBands] = {};
  const auto add_energy = [&](int band, float energy) {
    if constexpr (kSumEnergies) sums[band] += __float2ull_rn(energy * per_unit);
  };

  const RowLifter<Bank> along(place.x, picture.width);
  ColumnLifter<Bank> down;
  const int first = place.first_pair - Bank::kStages;
  auto next_odd = read_row(2 * first - 1);
  auto next_even = read_row(2 * first);
  for (int k = first; k < place.end_pair + Bank::kStages; ++k) {
    LaneRow high;
    LaneRow low;
#pragma unroll
    for (int i = 0; i < kLaneColumns; ++i) {
      high[i] = next_odd.as_float(i);
      low[i] = next_even.as_float(i);
    }
    next_odd = read_row(2 * k + 1);
    next_even = read_row(2 * k + 2);
    down.lift(high, low);
    const int pair = k - Bank::kStages;
    if (pair < place.first_pair) continue;

    along.lift(low);
    along.lift(high);
    if (!place.writes) continue;
    store_band(low, 0, 1 / Bank::kDiagonalScale, level.low.row<float>(place.frame, pair) + band_x,
               lows);
    add_energy(0, store_band(low, 1, 1,
                             level.details.row<float>(place.frame, pair) + level.low.width + band_x,
                             highs));
    if (pair < picture.height / 2) {
      float* row = level.details.row<float>(place.frame, level.low.height + pair) + band_x;
      add_energy(1, store_band(high, 0, 1, row, lows));
      add_energy(2, store_band(high, 1, Bank::kDiagonalScale, row + level.low.width, highs));
    }
  }

  if constexpr (kSumEnergies) {
#pragma unroll
    for (int band = 0; band < kDetailBands; ++band) {
      for (int step = kWarpSize / 2; step > 0; step /= 2)
        sums[band] += __shfl_down_sync(kWholeWarp, sums[band], step);
      if (threadIdx.x == 0)
        atomicAdd(energies + place.frame * level.bands + level.first_band + band, sums[band]);
    }
  }
}

/// Four coefficients from `x` on, of a row of `width`; any past its end mean nothing.
__device__ PackedBand load_band(const float* row, int x, int width) {
  if (x % kLanePairs == 0) return PackedBand::load(row + (x < width ? x : 0));
  PackedBand packed;
#pragma unroll
  for (int i = 0; i < kLanePairs; ++i)
    packed.words[i] = __float_as_uint(row[min(x + i, width - 1)]);
  return packed;
}

template <typename Bank, typename T>
__global__ void __launch_bounds__(kStripWarps* kWarpSize)
    inverse_level(Level level, const float* thresholds) {
  if (!LanePlace::strip_is_in(level)) return;
  const LanePlace place(level);
  const Plane& picture = level.picture;
  const int low_x = place.read_x / 2;
  const int high_x = level.low.width + low_x;

  PackedBand next[1 + kDetailBands] = {};
  const auto read_pair = [&](int k) {
    const int low_y = reflect_index(2 * k, picture.height) / 2;
    next[0] = PackedBand::load(level.low.row<float>(place.frame, low_y) + low_x);
    next[1] = load_band(level.details.row<float>(place.frame, low_y), high_x, picture.width);
    if (picture.height > 1) {
      const float* row = level.details.row<float>(
          place.frame, level.low.height + reflect_index(2 * k + 1, picture.height) / 2);
      next[2] = PackedBand::load(row + low_x);
      next[3] = load_band(row, high_x, picture.width);
    }
  };
  float limits[kDetailBands] = {};
#pragma unroll
  for (int band = 0; band < kDetailBands; ++band) {
    if (thresholds != nullptr)
      limits[band] = thresholds[place.frame * level.bands + level.first_band + band];
  }
  const auto detail = [&](int band, int i) {
    const float value = next[1 + band].as_float(i);
    return value - fminf(fmaxf(value, -limits[band]), limits[band]);
  };
  const auto store_row = [&](const LaneRow& row, int y) {
    std::uint32_t values[kLaneColumns];
#pragma unroll
    for (int i = 0; i < kLaneColumns; ++i) {
      values[i] = sizeof(T) == 4 ? __float_as_uint(row[i])
                                 : to_code(row[i], static_cast<float>((1 << level.depth) - 1));
    }
    if (place.writes && y < picture.height)
      Packed<T, kLaneColumns>::pack(values).store(picture.row<T>(place.frame, y) + place.x);
  };

  const RowLifter<Bank> along(place.x, picture.width);
  ColumnLifter<Bank> down;
  read_pair(place.first_pair - Bank::kStages);
  for (int k = place.first_pair - Bank::kStages; k < place.end_pair + Bank::kStages; ++k) {
    LaneRow low;
    LaneRow high;
#pragma unroll
    for (int i = 0; i < kLanePairs; ++i) {
      low[2 * i] = next[0].as_float(i) * Bank::kDiagonalScale;
      low[2 * i + 1] = detail(0, i);
      high[2 * i] = detail(1, i);
      high[2 * i + 1] = detail(2, i) * (1 / Bank::kDiagonalScale);
    }
    read_pair(k + 1);
    along.unlift(low);
    along.unlift(high);
    down.unlift(low, high);
    if (const int pair = k - Bank::kStages; pair >= place.first_pair) {
      store_row(low, 2 * pair);
      store_row(high, 2 * pair + 1);
    }
  }
}

/// The low band after `levels`. Those between the first and last alternate between two parts of the
/// scratch.
Plane low_plane(const DwtSpec& spec, int levels, const Plane& samples, const Plane& coefficients,
                std::byte* scratch) {
  if (levels == 0) return samples;
  const PlaneShape shape = low_band(spec.plane.shape, levels);
  if (levels == spec.levels) return coefficients.corner(shape.width, shape.height);
  const std::size_t offset =
      levels % 2 != 0 ? 0 : stacked_bytes(low_band(spec.plane.shape, 1), samples.frames);
  return stack_at(scratch + offset, shape, samples.frames);
}

/// Launches `kernel` on level `index`, from 0.
template <typename Kernel, typename Figures>
void run_level(Stream& stream, Kernel kernel, const DwtSpec& spec, int index, const Plane& samples,
               const Plane& coefficients, std::byte* scratch, Figures* band_figures) {
  Level level{.picture = low_plane(spec, index, samples, coefficients, scratch),
              .low = low_plane(spec, index + 1, samples, coefficients, scratch),
              .details = coefficients,
              .first_band = index * kDetailBands,
              .bands = spec.levels * kDetailBands,
              .depth = spec.plane.depth};
  // Short strips repeat more rows, but a small level needs them to fill the GPU.
  const int strips = ceil_div(level.picture.width, kStripColumns);
  const int wanted_warps = 64 * gpu_of(stream).multiprocessors;
  level.strip_pairs = std::clamp(level.low.height / ceil_div(wanted_warps, strips * samples.frames),
                                 kFewestPairs, kMostPairs);
  const dim3 grid(ceil_div(strips, kStripWarps), ceil_div(level.low.height, level.strip_pairs),
                  samples.frames);
  launch(stream, kernel, {grid, dim3(kWarpSize, kStripWarps)}, level, band_figures);
}

/// Calls `body` with a value of the type that the picture of level `index` has.
template <typename Body>
void on_picture_type(const Plane& samples, int index, Body&& body) {
  if (index == 0) {
    on_integer_type(samples.type, body);
  } else {
    body(0.0F);
  }
}

class CudaDwt final : public PlaneKernel {
 public:
  CudaDwt(const DwtSpec& spec, bool is_inverse) : spec_(spec), is_inverse_(is_inverse) {}

  std::size_t scratch_bytes(int frames) const override {
    return transform_scratch_bytes(spec_, frames);
  }

  void run(Stream& stream, const Plane& input, std::span<const Plane> outputs,
           std::byte* scratch) const override {
    if (is_inverse_) {
      inverse_transform(stream, spec_, input, outputs[0], scratch, nullptr);
    } else {
      forward_transform(stream, spec_, input, outputs[0], scratch, nullptr);
    }
  }

 private:
  DwtSpec spec_;
  bool is_inverse_;
};

}  // namespace

std::size_t transform_scratch_bytes(const DwtSpec& spec, int frames) {
  std::size_t bytes = 0;
  for (int levels = 1; levels < std::min(spec.levels, 3); ++levels) {
    bytes += stacked_bytes(low_band(spec.plane.shape, levels), frames);
  }
  return bytes;
}

void forward_transform(Stream& stream, const DwtSpec& spec, const Plane& samples,
                       const Plane& coefficients, std::byte* scratch,
                       unsigned long long* energies) {
  for (int index = 0; index < spec.levels; ++index) {
    on_picture_type(samples, index, [&]<typename T>(T) {
      const auto kernel = spec.wavelet == Wavelet::kCdf53 ? forward_level<Cdf53, T, false>
                          : energies != nullptr           ? forward_level<Cdf97, T, true>
                                                          : forward_level<Cdf97, T, false>;
      run_level(stream, kernel, spec, index, samples, coefficients, scratch, energies);
    });
  }
}

void inverse_transform(Stream& stream, const DwtSpec& spec, const Plane& coefficients,
                       const Plane& samples, std::byte* scratch, const float* thresholds) {
  for (int index = spec.levels - 1; index >= 0; --index) {
    on_picture_type(samples, index, [&]<typename T>(T) {
      const auto kernel =
          spec.wavelet == Wavelet::kCdf53 ? inverse_level<Cdf53, T> : inverse_level<Cdf97, T>;
      run_level(stream, kernel, spec, index, samples, coefficients, scratch, thresholds);
    });
  }
}

}  // namespace cuda

std::unique_ptr<PlaneKernel> make_cuda_kernel(const DwtSpec& spec, CudaDevice& /*device*/) {
  return std::make_unique<cuda::CudaDwt>(spec, false);
}

std::unique_ptr<PlaneKernel> make_cuda_kernel(const InverseDwtSpec& spec, CudaDevice& /*device*/) {
  return std::make_unique<cuda::CudaDwt>(spec.forward, true);
}

}  // namespace framepipe::kernels
