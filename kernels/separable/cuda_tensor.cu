// Separable blurs on the tensor cores, all from one read of the plane.
//
// A block loads one tile. For each blur in turn, a warp walks down its strip (tensor_strip.cuh).
// That takes about five instructions for each sample written, so memory sets the pace of all but
// the widest blurs.

#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>

#include "kernels/common/planes.h"
#include "kernels/common/weights.h"
#include "kernels/separable/cuda_paths.h"
#include "kernels/separable/tensor_strip.cuh"

namespace framepipe::kernels::cuda {
namespace {

constexpr int kMaxReach = 4;
constexpr int kBlursPerLaunch = 8;

struct Blurs {
  Blur items[kBlursPerLaunch];
  int count;
  float input_gain;
};

__host__ __device__ constexpr bool sums_rows_in_halves(int sample_bytes, bool is_plain) {
  return sample_bytes == 1 && is_plain;
}

template <typename T, int kReach, bool kPlain>
__device__ void blur_strip_within(const BandTile<T>& tile, const Blur& blur, float input_gain,
                                  float max_value) {
  if constexpr (kReach > 1) {
    if (blur.reach < kReach)
      return blur_strip_within<T, kReach - 1, kPlain>(tile, blur, input_gain, max_value);
  }
  if constexpr (sums_rows_in_halves(sizeof(T), kPlain)) {
    blur_strip_in_halves<kReach>(tile, blur);
  } else {
    blur_strip<T, kReach, kPlain>(tile, blur, input_gain, max_value);
  }
}

/// A kernel for short reaches alone needs fewer registers, so more blocks hide each other's loads.
template <typename T, int kLongestReach, bool kPlain>
__global__ void __launch_bounds__(kTileThreads, kLongestReach == 1 && kPlain ? 6
                                                : kLongestReach <= 2         ? 4
                                                                             : 3)
    blur_tiles(Plane input, PlaneTraits traits, int rows, int halo_y,
               const __grid_constant__ Blurs blurs) {
  const BandTile<T> tile(input, traits, TileShape::of(rows, sizeof(T), kLongestReach, halo_y));
  if (!tile.strip_is_in(input)) return;
  // Short blurs wait for memory and long ones for arithmetic, so blocks start with different ones.
  int index = kLongestReach == kMaxReach ? blockIdx.y % blurs.count : 0;
  for (int done = 0; done < blurs.count; ++done) {
    const Blur blur = blurs.items[index];
    blur_strip_within<T, kLongestReach, kPlain>(tile, blur, blurs.input_gain,
                                                static_cast<float>(traits.max_value()));
    if (++index == blurs.count) index = 0;
  }
}

/// Scaled so that the largest is a power of two, which makes a box's exact.
std::vector<double> to_half_taps(std::vector<double> taps) {
  const double scale = kLargestWeight / *std::max_element(taps.begin(), taps.end());
  for (double& tap : taps) tap = nearest_half(tap * scale);
  return taps;
}

/// How far the taps move by becoming halves, in all, as a share of their sum.
double half_taps_error(const std::vector<double>& taps) {
  const std::vector<double> halves = to_half_taps(taps);
  const double taps_sum = sum_of(taps);
  const double halves_sum = sum_of(halves);
  double error = 0;
  for (std::size_t i = 0; i < taps.size(); ++i)
    error += std::abs(halves[i] / halves_sum - taps[i] / taps_sum);
  return error;
}

int reach_of(const SeparableTaps& taps) {
  return cuda::reach_of(static_cast<int>(std::max(taps.x.size(), taps.y.size())) / 2);
}

double gain_of(const SeparableSpec& spec, const SeparableTaps& taps) {
  return spec.filter_gain * sum_of(taps.x) * sum_of(taps.y);
}

bool is_plain(const SeparableSpec& spec) {
  return spec.input_gain == 0 && spec.offset == 0 &&
         std::all_of(spec.filters.begin(), spec.filters.end(), [&](const SeparableTaps& taps) {
           return static_cast<float>(gain_of(spec, taps)) == 1;
         });
}

SumStarts sum_starts(double row_start, double column_gain) {
  const auto row = static_cast<float>(row_start);
  const std::uint32_t halves = static_cast<__half_raw>(__double2half(row_start)).x * 0x10001U;
  const auto column = static_cast<float>((row_start - nearest_half(row_start)) * column_gain);
  return {{row, row, row, row}, {halves, halves}, {column, column, column, column}};
}

class TensorBlur final : public PlaneKernel {
 public:
  TensorBlur(const SeparableSpec& spec, CudaDevice& device)
      : traits_(spec.plane),
        input_gain_(static_cast<float>(spec.input_gain)),
        is_plain_(is_plain(spec)) {
    const bool in_halves = sums_rows_in_halves(size_of(spec.plane.shape.type), is_plain_);
    const double centre = spec.plane.mid_value();
    for (const SeparableTaps& taps : spec.filters) {
      const std::vector<double> x = to_half_taps(taps.x);
      const std::vector<double> y = to_half_taps(taps.y);
      const int reach = reach_of(taps);
      std::vector<std::uint16_t> fragments;
      append_band(x, reach, in_halves ? BandLayout::kXInPairs : BandLayout::kX, fragments);
      append_band(y, reach, in_halves ? BandLayout::kYTransposed : BandLayout::kY, fragments);
      bands_.push_back(device.upload<std::uint16_t>(fragments));

      // Dividing by the halves' own sums keeps a flat frame flat, however they were rounded.
      const double gain = gain_of(spec, taps);
      const double row_gain = sum_of(x) * kSampleScale;
      const SumStarts starts = sum_starts(-centre * row_gain, sum_of(y));
      starts_.push_back(device.upload(std::span(&starts, 1)));
      blurs_.push_back({.bands = reinterpret_cast<const uint4*>(bands_.back().get()),
                        .starts = reinterpret_cast<const SumStarts*>(starts_.back().get()),
                        .reach = reach,
                        .scale = static_cast<float>(gain / (row_gain * sum_of(y))),
                        .bias = static_cast<float>(centre * gain + spec.offset)});
      longest_reach_ = std::max(longest_reach_, reach);
    }
  }

  void run(Stream& stream, const Plane& input, std::span<const Plane> outputs,
           std::byte* /*scratch*/) const override {
    const TileShape shape = TileShape::cover(
        traits_.shape, kernel_reach(), longest_reach_ * kBandBlock / 2, wanted_rows(), kBandBlock);
    for (std::size_t first = 0; first < blurs_.size(); first += kBlursPerLaunch) {
      Blurs blurs{.count = std::min<int>(kBlursPerLaunch, blurs_.size() - first),
                  .input_gain = input_gain_};
      for (int i = 0; i < blurs.count; ++i) {
        blurs.items[i] = blurs_[first + i];
        blurs.items[i].output = outputs[first + i];
      }
      on_integer_type(input.type, [&]<typename T>(T) {
        launch(stream, choose_kernel<T>(), shape.launch_shape(input), input, traits_, shape.rows,
               shape.halo_y, blurs);
      });
    }
  }

 private:
  /// Tall tiles repeat less halo; short ones overlap their loads better.
  int wanted_rows() const {
    if (longest_reach_ == 1) return 48;
    return longest_reach_ > 2 && traits_.shape.type == SampleType::kU8 ? 144 : 96;
  }

  /// The least reach that has a kernel and is long enough.
  int kernel_reach() const {
    return longest_reach_ <= (is_plain_ ? 2 : 1) ? longest_reach_ : kMaxReach;
  }

  template <typename T>
  auto choose_kernel() const {
    const int reach = kernel_reach();
    if (!is_plain_) return reach == 1 ? blur_tiles<T, 1, false> : blur_tiles<T, kMaxReach, false>;
    if (reach == 1) return blur_tiles<T, 1, true>;
    return reach == 2 ? blur_tiles<T, 2, true> : blur_tiles<T, kMaxReach, true>;
  }

  PlaneTraits traits_;
  float input_gain_;
  bool is_plain_;
  int longest_reach_ = 1;
  std::vector<Blur> blurs_;
  std::vector<Buffer> bands_;
  std::vector<Buffer> starts_;
};

}  // namespace

bool suits_tensor_blur(const SeparableSpec& spec, const SeparableTaps& taps, const GpuTraits& gpu) {
  const auto is_blur = [](const std::vector<double>& axis) {
    return *std::min_element(axis.begin(), axis.end()) >= 0 && sum_of(axis) > 0;
  };
  if (!has_band_path(spec.plane, gpu) || spec.differences || reach_of(taps) > kMaxReach ||
      !is_blur(taps.x) || !is_blur(taps.y)) {
    return false;
  }
  constexpr double kHalfPrecision = 0x1p-11;
  const double relative_error = half_taps_error(taps.x) + half_taps_error(taps.y) + kHalfPrecision;
  return relative_error * std::abs(gain_of(spec, taps)) * spec.plane.max_value() / 2 < 0.5;
}

std::unique_ptr<PlaneKernel> make_tensor_blur(const SeparableSpec& spec, CudaDevice& device) {
  return std::make_unique<TensorBlur>(spec, device);
}

}  // namespace framepipe::kernels::cuda
