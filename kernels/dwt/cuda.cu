// The wavelet transform and its inverse.
//
// A warp walks down a strip (strip.cuh) and lifts both ways in registers (lifting.cuh), with no
// barrier. One launch does the first two levels, so that the largest low band never goes to memory.
// Each further level has its own.
//
// As floats, the finest details are three times the size of 8-bit samples. So where they are only
// to be shrunk, the inverse makes them again from the samples, which is faster than storing them.

#include <algorithm>

#include "kernels/dwt/strip.cuh"

namespace framepipe::kernels {
namespace cuda {
namespace {

// How many warps a multiprocessor has registers for.
constexpr int kWarpsPerSm = 16;
constexpr int kRemakingWarpsPerSm = 12;

/// Strips for each multiprocessor where writing a plane of floats sets the pace. Short strips
/// repeat more rows, but neighbours stay in step, which suits the memory. Other launches fill the
/// GPU once.
constexpr int kShortStripsPerSm = 96;

/// Turn `t` gives the first level's pairs from `t * kLevels` on.
template <typename Bank, int kLevels, typename T, bool kIsForShrinking>
__global__ void __launch_bounds__(kWarpSize, kWarpsPerSm)
    forward_levels(const __grid_constant__ Strips strips, unsigned long long* energies) {
  constexpr int kColumns = kLaneColumns<T>;
  constexpr int kDelay = Splitter<Bank, kColumns>::kDelay;
  constexpr int kSlots = 4;
  constexpr Keep kKeep = kIsForShrinking ? Keep::kBandsAndEnergies : Keep::kBands;
  constexpr Keep kFirstKeep = kIsForShrinking && kLevels == 2 ? Keep::kDiagonalAndEnergies : kKeep;
  __shared__ LoadedRows<T, kColumns> loaded[kSlots][kLevels];
  const Strip<Bank, kLevels, kColumns> strip(strips);
  const LanePlace place = strip.place();
  Analysis<Bank, kColumns, kFirstKeep> first(strips.first, place);
  Analysis<Bank, kColumns / 2, kKeep> second(strips.last, place.in_next_level());

  const auto request = [&](int turn, int slot, bool is_inner) {
#pragma unroll
    for (int i = 0; i < kLevels; ++i)
      loaded[slot][i].request(strips.first.picture, place, turn * kLevels + i + kDelay, is_inner);
  };
  strip.template walk<kSlots>(request, [&](int turn, int slot, auto is_inner) {
    const bool is_kept = turn >= strip.first_kept();
    LaneRow<kColumns / 2> low[kLevels];
#pragma unroll
    for (int i = 0; i < kLevels; ++i) {
      LaneRow<kColumns> rows[2];
      loaded[slot][i].read(rows);
      first.split(rows, turn * kLevels + i, is_kept, is_inner, low[i]);
    }
    if constexpr (kLevels == 1) {
      if (is_kept) first.store_low(low[0], turn, is_inner);
    } else {
      LaneRow<kColumns / 4> lower;
      second.split(low, turn - kDelay, is_kept, is_inner, lower);
      if (is_kept) second.store_low(lower, turn - kDelay, is_inner);
    }
  });
  first.add_energies_to(energies);
  if constexpr (kLevels == 2) second.add_energies_to(energies);
}

/// Writes the rows that step `k` of a level's Synthesis leaves.
template <typename Bank, typename T, int kColumns>
__device__ void store_rows(const Level& level, const LanePlace& place,
                           const LaneRow<kColumns> (&rows)[2], int k, bool is_inner) {
  const auto max_value = static_cast<float>((1 << level.depth) - 1);
#pragma unroll
  for (int row = 0; row < 2; ++row) {
    std::uint32_t values[kColumns];
#pragma unroll
    for (int i = 0; i < kColumns; ++i)
      values[i] = sizeof(T) == 4 ? __float_as_uint(rows[row][i]) : to_code(rows[row][i], max_value);
    const int y = 2 * k - 1 - Bank::kSteps + row;
    if (place.writes && (is_inner || (y >= 0 && y < level.picture.height)))
      Packed<T, kColumns>::pack(values).store(level.picture.row<T>(place.frame, y) + place.x);
  }
}

/// The last level of an inverse launch, whose low band too comes from memory. A turn is one of its
/// steps.
template <typename Bank, int kColumns>
struct LoadedLevel {
  LoadedBands<Bank, kColumns> details;
  Packed<float, kColumns / 2> low[kWarpSize];

  __device__ void request(const Level& level, const LanePlace& place, int k, bool is_inner) {
    const int y = is_inner ? k : clamp_index(k, level.low.height);
    copy_async(low[threadIdx.x], level.low.row<float>(place.frame, y) + place.read_x / 2);
    details.request(level, place, k, is_inner);
  }

  __device__ void merge(Synthesis<Bank, kColumns>& synthesis, LaneRow<kColumns> (&rows)[2], int k,
                        bool is_inner) const {
    const Packed<float, kColumns / 2> packed = low[threadIdx.x];
    LaneRow<kColumns / 2> values;
#pragma unroll
    for (int i = 0; i < kColumns / 2; ++i) values[i] = packed.as_float(i);
    details.read(rows);
    synthesis.merge(rows, values, k, is_inner);
  }
};

template <typename Bank, typename T>
__global__ void __launch_bounds__(kWarpSize, kWarpsPerSm)
    inverse_level(const __grid_constant__ Strips strips, const float* thresholds) {
  constexpr int kColumns = kLaneColumns<T>;
  constexpr int kSlots = 4;
  __shared__ LoadedLevel<Bank, kColumns> loaded[kSlots];
  const Strip<Bank, 1, kColumns> strip(strips);
  const LanePlace place = strip.place();
  Synthesis<Bank, kColumns> synthesis(strips.first, place, thresholds);

  const auto request = [&](int turn, int slot, bool is_inner) {
    loaded[slot].request(strips.first, place, turn, is_inner);
  };
  strip.template walk<kSlots>(request, [&](int turn, int slot, auto is_inner) {
    LaneRow<kColumns> rows[2];
    loaded[slot].merge(synthesis, rows, turn, is_inner);
    if (turn >= strip.first_kept()) store_rows<Bank, T>(strips.first, place, rows, turn, is_inner);
  });
}

/// Each of the two rows that the second level gives in a turn is the low band for a step of the
/// first. With `kRemakesDetails`, the first's details come from the `original` samples.
template <typename Bank, typename T, bool kRemakesDetails>
__global__ void __launch_bounds__(kWarpSize, kRemakesDetails ? kRemakingWarpsPerSm : kWarpsPerSm)
    inverse_two_levels(const __grid_constant__ Strips strips, const float* thresholds,
                       const __grid_constant__ Plane original) {
  constexpr int kColumns = kLaneColumns<T>;
  constexpr int kSlots = kRemakesDetails ? 4 : 2;
  using Details =
      std::conditional_t<kRemakesDetails, LoadedRows<T, kColumns>, LoadedBands<Bank, kColumns>>;
  __shared__ LoadedLevel<Bank, kColumns / 2> second_loaded[kSlots];
  __shared__ Details first_loaded[kSlots][2];
  const Strip<Bank, 2, kColumns> strip(strips);
  const LanePlace place = strip.place();
  Synthesis<Bank, kColumns> first(strips.first, place, thresholds);
  Synthesis<Bank, kColumns / 2> second(strips.last, place.in_next_level(), thresholds);
  Splitter<Bank, kColumns> splitter(strips.first, place);
  LaneRow<kColumns> earlier_odd = {};
  const auto first_step = [](int turn, int row) { return 2 * turn - 1 - Bank::kSteps + row; };
  const auto has_low_rows = [&](int turn) { return turn >= strip.first_turn() + Bank::kSteps; };

  const auto request = [&](int turn, int slot, bool is_inner) {
    second_loaded[slot].request(strips.last, place.in_next_level(), turn, is_inner);
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      const int k = first_step(turn, row);
      if constexpr (kRemakesDetails) {
        first_loaded[slot][row].request(original, place, k + splitter.kDelay, is_inner);
      } else if (has_low_rows(turn)) {
        first_loaded[slot][row].request(strips.first, place, k, is_inner);
      }
    }
  };
  strip.template walk<kSlots>(request, [&](int turn, int slot, auto is_inner) {
    LaneRow<kColumns / 2> low[2];
    second_loaded[slot].merge(second, low, turn, is_inner);
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      const int k = first_step(turn, row);
      LaneRow<kColumns> rows[2];
      if (kRemakesDetails || has_low_rows(turn)) first_loaded[slot][row].read(rows);
      if constexpr (kRemakesDetails) {
        splitter.lift_down(rows, k, is_inner);
        splitter.lift_along(rows[0], is_inner);
        splitter.lift_along(rows[1], is_inner);
        // A pair's even row goes with the odd row of the pair before.
#pragma unroll
        for (int i = 0; i < kColumns; ++i) {
          const float even = rows[0][i];
          rows[0][i] = earlier_odd[i];
          earlier_odd[i] = rows[1][i];
          rows[1][i] = even;
        }
      }
      if (!has_low_rows(turn)) continue;
      first.merge(rows, low[row], k, is_inner);
      if (turn >= strip.first_kept()) store_rows<Bank, T>(strips.first, place, rows, k, is_inner);
    }
  });
}

/// How many levels the launch on the samples does. A second needs two rows and columns of its own.
int first_launch_levels(const DwtSpec& spec) {
  return spec.levels > 1 && std::min(spec.plane.shape.width, spec.plane.shape.height) > 2 ? 2 : 1;
}

/// The planes of one transform or its inverse.
struct Pyramid {
  const DwtSpec& spec;
  const Plane& samples;
  const Plane& coefficients;
  std::byte* scratch;

  /// The low band after `levels`. Those between two launches alternate between two parts of the
  /// scratch.
  Plane low_plane(int levels) const {
    if (levels == 0) return samples;
    const PlaneShape shape = low_band(spec.plane.shape, levels);
    if (levels == spec.levels) return coefficients.corner(shape.width, shape.height);
    const int first_stored = first_launch_levels(spec);
    // One that stays in registers has only a size.
    if (levels < first_stored) return stack_at(nullptr, shape, samples.frames);
    const std::size_t offset =
        (levels - first_stored) % 2 == 0
            ? 0
            : stacked_bytes(low_band(spec.plane.shape, first_stored), samples.frames);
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

  /// Launches `kernel` on `levels` levels from `index` on, in about `strips_per_sm` for each
  /// multiprocessor. It takes `late_turns` more turns than its last level has pairs of rows.
  template <typename T, typename Kernel, typename... Values>
  void run(Stream& stream, Kernel kernel, int index, int levels, int late_turns, int strips_per_sm,
           const Values&... values) const {
    Strips strips{level(index), level(index + levels - 1)};
    strips.turns = strips.last.low.height + late_turns;
    strips.cut(levels, kLaneColumns<T>,
               strips_per_sm * gpu_of(stream).multiprocessors / samples.frames);
    const dim3 grid(strips.sides.strips() + strips.inner.strips(), samples.frames);
    launch(stream, kernel, {grid, kWarpSize}, strips, values...);
  }
};

template <typename Bank, bool kIsForShrinking>
void run_forward(Stream& stream, const Pyramid& pyramid, unsigned long long* energies) {
  const int levels = first_launch_levels(pyramid.spec);
  on_integer_type(pyramid.samples.type, [&]<typename T>(T) {
    if (levels == 1) {
      pyramid.run<T>(stream, forward_levels<Bank, 1, T, kIsForShrinking>, 0, 1, 0,
                     kShortStripsPerSm, energies);
    } else {
      pyramid.run<T>(stream, forward_levels<Bank, 2, T, kIsForShrinking>, 0, 2, Bank::kSteps / 2,
                     kIsForShrinking ? kWarpsPerSm : kShortStripsPerSm, energies);
    }
  });
  for (int index = levels; index < pyramid.spec.levels; ++index)
    pyramid.run<float>(stream, forward_levels<Bank, 1, float, kIsForShrinking>, index, 1, 0,
                       kWarpsPerSm, energies);
}

/// Only `kShrinks` reads the `original` samples.
template <typename Bank, bool kShrinks>
void run_inverse(Stream& stream, const Pyramid& pyramid, const float* thresholds,
                 const Plane& original) {
  constexpr int kLateTurns = 1 + Bank::kSteps / 2;
  const int levels = first_launch_levels(pyramid.spec);
  for (int index = pyramid.spec.levels - 1; index >= levels; --index)
    pyramid.run<float>(stream, inverse_level<Bank, float>, index, 1, kLateTurns, kWarpsPerSm,
                       thresholds);
  on_integer_type(pyramid.samples.type, [&]<typename T>(T) {
    if (levels == 1) {
      pyramid.run<T>(stream, inverse_level<Bank, T>, 0, 1, kLateTurns, kWarpsPerSm, thresholds);
    } else {
      pyramid.run<T>(stream, inverse_two_levels<Bank, T, kShrinks>, 0, 2, kLateTurns + 1,
                     kShrinks ? kRemakingWarpsPerSm : kWarpsPerSm, thresholds, original);
    }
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
    const bool is_53 = spec_.wavelet == Wavelet::kCdf53;
    if (is_inverse_) {
      const auto run = is_53 ? run_inverse<Cdf53, false> : run_inverse<Cdf97, false>;
      run(stream, {spec_, outputs[0], input, scratch}, nullptr, {});
    } else {
      const auto run = is_53 ? run_forward<Cdf53, false> : run_forward<Cdf97, false>;
      run(stream, {spec_, input, outputs[0], scratch}, nullptr);
    }
  }

 private:
  DwtSpec spec_;
  bool is_inverse_;
};

}  // namespace

std::size_t transform_scratch_bytes(const DwtSpec& spec, int frames) {
  std::size_t bytes = 0;
  const int first_stored = first_launch_levels(spec);
  for (int levels = first_stored; levels < std::min(spec.levels, first_stored + 2); ++levels)
    bytes += stacked_bytes(low_band(spec.plane.shape, levels), frames);
  return bytes;
}

void measure_bands(Stream& stream, const Shrinking& work, unsigned long long* energies) {
  run_forward<Cdf97, true>(stream, {work.spec, work.samples, work.coefficients, work.scratch},
                           energies);
}

void shrink_bands(Stream& stream, const Shrinking& work, const float* thresholds,
                  const Plane& output) {
  run_inverse<Cdf97, true>(stream, {work.spec, output, work.coefficients, work.scratch}, thresholds,
                           work.samples);
}

}  // namespace cuda

std::unique_ptr<PlaneKernel> make_cuda_kernel(const DwtSpec& spec, CudaDevice& /*device*/) {
  return std::make_unique<cuda::CudaDwt>(spec, false);
}

std::unique_ptr<PlaneKernel> make_cuda_kernel(const InverseDwtSpec& spec, CudaDevice& /*device*/) {
  return std::make_unique<cuda::CudaDwt>(spec.forward, true);
}

}  // namespace framepipe::kernels
