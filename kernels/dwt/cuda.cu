// The wavelet transform and its inverse.
//
// A warp walks down a strip and lifts both ways in registers (lifting.cuh), with no shared memory
// and no barrier. It asks for the next two rows before it works on these. One launch does the first
// two levels, so that the largest low band never goes to memory. Each further level has its own.

#include <algorithm>

#include "kernels/dwt/level.cuh"

namespace framepipe::kernels {
namespace cuda {
namespace {

constexpr int kLaneColumns = 8;
constexpr int kStripWarps = 4;

/// What one launch works on.
struct Strips {
  Level first;
  Level second;  ///< if the launch does two levels
  int pairs;     ///< of the first level's rows, for each warp

  /// Each level spoils the results of one more lane at either side.
  __host__ __device__ static constexpr int columns(int levels) {
    return (kWarpSize - 2 * levels) * kLaneColumns;
  }

  __device__ static int left(int levels) {
    return static_cast<int>(blockIdx.x * kStripWarps + threadIdx.y) * columns(levels);
  }

  __device__ bool is_inner(int levels) const {
    return left(levels) > 0 &&
           left(levels) + (kWarpSize - levels) * kLaneColumns < first.picture.width &&
           first.low.width % (kLaneColumns / 2) == 0;
  }

  __device__ LanePlace place(int levels, bool is_inner = false) const {
    const int lane = threadIdx.x;
    const int x = left(levels) + (lane - levels) * kLaneColumns;
    const int first_pair = blockIdx.y * pairs;
    const bool is_in = is_inner || (x >= 0 && x < first.picture.width);
    return {.frame = static_cast<int>(blockIdx.z),
            .x = x,
            .first_pair = first_pair,
            .end_pair = min(first_pair + pairs, first.low.height),
            .writes = is_in && lane >= levels && lane < kWarpSize - levels,
            .read_x = is_in ? x : 0,
            .is_inner = is_inner};
  }
};

/// Calls `take(low, high, pair)` for the pairs from `first` to `end`, lifted down the columns.
template <typename Bank, typename T, typename Take>
__device__ void lift_columns(const Plane& picture, const LanePlace& place, int first, int end,
                             const Take& take) {
  const auto read_row = [&](int y) {
    return Packed<T, kLaneColumns>::load(
        picture.row<T>(place.frame, reflect_index(y, picture.height)) + place.read_x);
  };
  ColumnLifter<Bank, kLaneColumns> down;
  auto next_odd = read_row(2 * (first - Bank::kStages) - 1);
  auto next_even = read_row(2 * (first - Bank::kStages));
  for (int k = first - Bank::kStages; k < end + Bank::kStages; ++k) {
    LaneRow<kLaneColumns> high;
    LaneRow<kLaneColumns> low;
#pragma unroll
    for (int i = 0; i < kLaneColumns; ++i) {
      high[i] = next_odd.as_float(i);
      low[i] = next_even.as_float(i);
    }
    next_odd = read_row(2 * k + 1);
    next_even = read_row(2 * k + 2);
    down.lift(high, low);
    if (const int pair = k - Bank::kStages; pair >= first) take(low, high, pair);
  }
}

template <typename Bank, typename T, bool kSumEnergies>
__global__ void __launch_bounds__(kStripWarps* kWarpSize)
    forward_level(const __grid_constant__ Strips strips, unsigned long long* energies) {
  if (Strips::left(1) >= strips.first.picture.width) return;
  const LanePlace place = strips.place(1);
  Analysis<Bank, kLaneColumns, kSumEnergies> level(strips.first, place);
  lift_columns<Bank, T>(strips.first.picture, place, place.first_pair, place.end_pair,
                        [&](auto& low, auto& high, int pair) {
                          level.store_details(low, high, pair);
                          level.store_low(low, pair);
                        });
  level.add_energies_to(energies);
}

template <typename Bank, typename T, bool kSumEnergies>
__device__ __forceinline__ void forward_strip(const Strips& strips, const LanePlace& place,
                                              unsigned long long* energies) {
  constexpr int kColumns = kLaneColumns / 2;
  const LanePlace next_place = place.in_next_level();
  Analysis<Bank, kLaneColumns, kSumEnergies> first(strips.first, place);
  Analysis<Bank, kColumns, kSumEnergies> second(strips.second, next_place);
  ColumnLifter<Bank, kColumns> down;
  LaneRow<kColumns> odd = {};

  // The first level's pair y is the second's row y.
  const auto take = [&](auto& low, auto& high, int y) {
    first.store_details(low, high, y);
    LaneRow<kColumns> even;
#pragma unroll
    for (int i = 0; i < kColumns; ++i) {
      even[i] = __fmul_rn(low[2 * i], 1 / Bank::kDiagonalScale);
      if (y % 2 != 0) odd[i] = even[i];
    }
    if (y % 2 != 0) return;
    down.lift(odd, even, strips.second.picture.height - 1 - y);
    if (const int pair = y / 2 - Bank::kStages; pair >= next_place.first_pair) {
      second.store_details(even, odd, pair);
      second.store_low(even, pair);
    }
  };
  lift_columns<Bank, T>(strips.first.picture, place, place.first_pair - 2 * Bank::kStages,
                        2 * (next_place.end_pair + Bank::kStages) - 1, take);
  first.add_energies_to(energies);
  second.add_energies_to(energies);
}

template <typename Bank, typename T, bool kSumEnergies>
__global__ void __launch_bounds__(kStripWarps* kWarpSize, 4)
    forward_two_levels(const __grid_constant__ Strips strips, unsigned long long* energies) {
  if (strips.is_inner(2)) {
    forward_strip<Bank, T, kSumEnergies>(strips, strips.place(2, true), energies);
  } else if (Strips::left(2) < strips.first.picture.width) {
    forward_strip<Bank, T, kSumEnergies>(strips, strips.place(2), energies);
  }
}

template <typename T>
__device__ void store_pair(const Level& level, const LanePlace& place, int pair,
                           const LaneRow<kLaneColumns>& even, const LaneRow<kLaneColumns>& odd) {
  const auto store_row = [&](const LaneRow<kLaneColumns>& row, int y) {
    std::uint32_t values[kLaneColumns];
#pragma unroll
    for (int i = 0; i < kLaneColumns; ++i) {
      values[i] = sizeof(T) == 4 ? __float_as_uint(row[i])
                                 : to_code(row[i], static_cast<float>((1 << level.depth) - 1));
    }
    if (place.writes && y < level.picture.height)
      Packed<T, kLaneColumns>::pack(values).store(level.picture.row<T>(place.frame, y) + place.x);
  };
  if (!place.has(pair)) return;
  store_row(even, 2 * pair);
  store_row(odd, 2 * pair + 1);
}

/// Calls `take(even, odd, pair)` for the pairs of rows from `first` to `end`.
template <typename Bank, int kColumns, typename Take>
__device__ void unlift_pairs(Synthesis<Bank, kColumns> level, int first, int end,
                             const Take& take) {
  auto next_low = level.load_low(first - Bank::kStages);
  level.load_details(first - Bank::kStages);
  for (int k = first - Bank::kStages; k < end + Bank::kStages; ++k) {
    const auto low = next_low;
    next_low = level.load_low(k + 1);
    LaneRow<kColumns> even;
    LaneRow<kColumns> odd;
    level.unlift(low, k, even, odd);
    if (const int pair = k - Bank::kStages; pair >= first) take(even, odd, pair);
  }
}

template <typename Bank, typename T>
__global__ void __launch_bounds__(kStripWarps* kWarpSize)
    inverse_level(const __grid_constant__ Strips strips, const float* thresholds) {
  if (Strips::left(1) >= strips.first.picture.width) return;
  const LanePlace place = strips.place(1);
  unlift_pairs(Synthesis<Bank, kLaneColumns>(strips.first, place, thresholds), place.first_pair,
               place.end_pair, [&](const auto& even, const auto& odd, int pair) {
                 store_pair<T>(strips.first, place, pair, even, odd);
               });
}

template <typename Bank, typename T>
__device__ __forceinline__ void inverse_strip(const Strips& strips, const LanePlace& place,
                                              const float* thresholds) {
  constexpr int kColumns = kLaneColumns / 2;
  const LanePlace next_place = place.in_next_level();
  Synthesis<Bank, kLaneColumns> first(strips.first, place, thresholds);

  // The second level's row k is the low band of the first's pair k.
  const auto take_row = [&](const LaneRow<kColumns>& row, int k) {
    Packed<float, kColumns> low;
#pragma unroll
    for (int i = 0; i < kColumns; ++i) low.words[i] = __float_as_uint(row[i]);
    LaneRow<kLaneColumns> even;
    LaneRow<kLaneColumns> odd;
    first.unlift(low, k, even, odd, strips.first.picture.height - 1 - 2 * k);
    store_pair<T>(strips.first, place, k - Bank::kStages, even, odd);
  };
  static_assert(Bank::kStages <= 2, "one more pair of low rows must be enough at either end");
  first.load_details(place.first_pair - 2);
  unlift_pairs(Synthesis<Bank, kColumns>(strips.second, next_place, thresholds),
               next_place.first_pair - 1, next_place.end_pair + 1,
               [&](const auto& even, const auto& odd, int pair) {
                 take_row(even, 2 * pair);
                 take_row(odd, 2 * pair + 1);
               });
}

template <typename Bank, typename T>
__global__ void __launch_bounds__(kStripWarps* kWarpSize, 3)
    inverse_two_levels(const __grid_constant__ Strips strips, const float* thresholds) {
  if (strips.is_inner(2)) {
    inverse_strip<Bank, T>(strips, strips.place(2, true), thresholds);
  } else if (Strips::left(2) < strips.first.picture.width) {
    inverse_strip<Bank, T>(strips, strips.place(2), thresholds);
  }
}

/// How many levels the launch on the samples does. Two need a second level that mirrors only once.
int first_launch_levels(const DwtSpec& spec) {
  constexpr int kLeastSide = 16;
  const PlaneShape shape = spec.plane.shape;
  return spec.levels > 1 && std::min(shape.width, shape.height) >= kLeastSide ? 2 : 1;
}

/// The planes of one transform or its inverse.
struct Pyramid {
  const DwtSpec& spec;
  const Plane& samples;
  const Plane& coefficients;
  std::byte* scratch;

  /// The low band after `levels`. Those between the first and last alternate between two parts of
  /// the scratch.
  Plane low_plane(int levels) const {
    if (levels == 0) return samples;
    const PlaneShape shape = low_band(spec.plane.shape, levels);
    if (levels == spec.levels) return coefficients.corner(shape.width, shape.height);
    const std::size_t offset =
        levels % 2 != 0 ? 0 : stacked_bytes(low_band(spec.plane.shape, 1), samples.frames);
    return stack_at(scratch + offset, shape, samples.frames);
  }

  Level level(int index) const {
    return {.picture = low_plane(index),
            .low = low_plane(index + 1),
            .details = coefficients,
            .first_band = index * kDetailBands,
            .bands = spec.levels * kDetailBands,
            .depth = spec.plane.depth};
  }

  /// Launches `kernel` on `levels` levels from `index` on.
  template <typename Kernel, typename Figures>
  void run(Stream& stream, Kernel kernel, int index, int levels, Figures* band_figures) const {
    constexpr int kFewestPairs = 4;
    constexpr int kMostPairs = 32;
    Strips strips{level(index), level(index + levels - 1)};
    // Short strips repeat more rows, but a small level needs them to fill the GPU.
    const int across = ceil_div(strips.first.picture.width, Strips::columns(levels));
    const int wanted_warps = 64 * gpu_of(stream).multiprocessors;
    const int height = strips.first.low.height;
    // With two levels the count is even, so that a strip has whole pairs of the second's rows.
    strips.pairs = round_up(std::clamp(height / ceil_div(wanted_warps, across * samples.frames),
                                       kFewestPairs * levels, kMostPairs * levels),
                            levels);
    const dim3 grid(ceil_div(across, kStripWarps), ceil_div(height, strips.pairs), samples.frames);
    launch(stream, kernel, {grid, dim3(kWarpSize, kStripWarps)}, strips, band_figures);
  }
};

template <typename Bank, bool kSumEnergies>
void run_forward(Stream& stream, const Pyramid& pyramid, unsigned long long* energies) {
  const int levels = first_launch_levels(pyramid.spec);
  on_integer_type(pyramid.samples.type, [&]<typename T>(T) {
    const auto kernel = levels == 2 ? forward_two_levels<Bank, T, kSumEnergies>
                                    : forward_level<Bank, T, kSumEnergies>;
    pyramid.run(stream, kernel, 0, levels, energies);
  });
  for (int index = levels; index < pyramid.spec.levels; ++index)
    pyramid.run(stream, forward_level<Bank, float, kSumEnergies>, index, 1, energies);
}

template <typename Bank>
void run_inverse(Stream& stream, const Pyramid& pyramid, const float* thresholds) {
  const int levels = first_launch_levels(pyramid.spec);
  for (int index = pyramid.spec.levels - 1; index >= levels; --index)
    pyramid.run(stream, inverse_level<Bank, float>, index, 1, thresholds);
  on_integer_type(pyramid.samples.type, [&]<typename T>(T) {
    const auto kernel = levels == 2 ? inverse_two_levels<Bank, T> : inverse_level<Bank, T>;
    pyramid.run(stream, kernel, 0, levels, thresholds);
  });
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
  const auto run = spec.wavelet == Wavelet::kCdf53 ? run_forward<Cdf53, false>
                   : energies != nullptr           ? run_forward<Cdf97, true>
                                                   : run_forward<Cdf97, false>;
  run(stream, {spec, samples, coefficients, scratch}, energies);
}

void inverse_transform(Stream& stream, const DwtSpec& spec, const Plane& coefficients,
                       const Plane& samples, std::byte* scratch, const float* thresholds) {
  const auto run = spec.wavelet == Wavelet::kCdf53 ? run_inverse<Cdf53> : run_inverse<Cdf97>;
  run(stream, {spec, samples, coefficients, scratch}, thresholds);
}

}  // namespace cuda

std::unique_ptr<PlaneKernel> make_cuda_kernel(const DwtSpec& spec, CudaDevice& /*device*/) {
  return std::make_unique<cuda::CudaDwt>(spec, false);
}

std::unique_ptr<PlaneKernel> make_cuda_kernel(const InverseDwtSpec& spec, CudaDevice& /*device*/) {
  return std::make_unique<cuda::CudaDwt>(spec.forward, true);
}

}  // namespace framepipe::kernels
