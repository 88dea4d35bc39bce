// Separable blurs on the tensor cores, all from one read of the plane.
//
// A block loads one tile. For each blur in turn, a warp walks down its strip (tensor_strip.cuh).
// That takes about five instructions for each sample written. Memory sets the pace of one narrow
// blur, and arithmetic that of several or of wide ones.

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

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

template <typename T, int kLongestReach, Finish kFinish, int kReach = kLongestReach>
__device__ void blur_strip_within(const BandTile<T>& tile, const Blur& blur, float input_gain,
                                  float max_value) {
  if constexpr (kReach > 1) {
    if (blur.reach < kReach)
      return blur_strip_within<T, kLongestReach, kFinish, kReach - 1>(tile, blur, input_gain,
                                                                      max_value);
  }
  constexpr bool kHasRegisters = kFinish == Finish::kUnit && kLongestReach == 2 && kReach == 1;
  blur_strip<T, kReach, kFinish, kHasRegisters ? 2 : 1>(tile, blur, input_gain, max_value);
}

/// A kernel for short reaches alone needs fewer registers, so more blocks hide each other's loads.
constexpr int blocks_per_sm(int sample_bytes, int longest_reach, Finish finish) {
  if (longest_reach == 1 && finish == Finish::kPlain) return sample_bytes == 1 ? 5 : 6;
  return longest_reach <= 2 ? 4 : 3;
}

template <typename T, int kLongestReach, Finish kFinish>
__global__ void __launch_bounds__(kTileThreads, blocks_per_sm(sizeof(T), kLongestReach, kFinish))
    blur_tiles(Plane input, PlaneTraits traits, int rows, int halo_y,
               const __grid_constant__ Blurs blurs) {
  const BandTile<T> tile(input, traits, TileShape::of(rows, sizeof(T), kLongestReach, halo_y));
  if (!tile.strip_is_in(input)) return;
  // At 16 bits, short blurs wait for memory and long ones for arithmetic, so blocks start with
  // different ones.
  int index = kLongestReach == kMaxReach && sizeof(T) == 2 ? blockIdx.y % blurs.count : 0;
  for (int done = 0; done < blurs.count; ++done) {
    const Blur blur = blurs.items[index];
    blur_strip_within<T, kLongestReach, kFinish>(tile, blur, blurs.input_gain,
                                                 static_cast<float>(traits.max_value()));
    if (++index == blurs.count) index = 0;
  }
}

double largest_of(const std::vector<double>& taps) {
  return *std::max_element(taps.begin(), taps.end());
}

std::vector<double> to_halves(std::vector<double> taps, double scale) {
  for (double& tap : taps) tap = nearest_half(tap * scale);
  return taps;
}

/// Scaled so that the largest is a power of two, which makes a box's exact.
std::vector<double> to_half_taps(const std::vector<double>& taps) {
  return to_halves(taps, kLargestWeight / largest_of(taps));
}

/// The taps as halves, scaled so that both passes together have a gain of one. Rounding upsets
/// that, so many ways to share the scale are tried. About one in fifty is close enough.
SeparableTaps to_unit_half_taps(const SeparableTaps& taps) {
  constexpr int kTries = 1024;
  constexpr double kCloseEnough = 0x1p-19;
  SeparableTaps best;
  double least_error = 1;
  for (int i = 0; i < kTries && least_error > kCloseEnough; ++i) {
    SeparableTaps halves{
        to_halves(taps.x, kLargestWeight / largest_of(taps.x) * (1 - 0.5 * i / kTries))};
    const double row_gain = sum_of(halves.x) * kSampleScale;
    halves.y = to_halves(taps.y, 1 / (row_gain * sum_of(taps.y)));
    if (const double error = std::abs(row_gain * sum_of(halves.y) - 1); error < least_error) {
      least_error = error;
      best = std::move(halves);
    }
  }
  return best;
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

int longest_reach_of(const SeparableSpec& spec) {
  int longest = 1;
  for (const SeparableTaps& taps : spec.filters) longest = std::max(longest, reach_of(taps));
  return longest;
}

Finish finish_of(const SeparableSpec& spec) {
  const auto has_gain = [&](const SeparableTaps& taps) {
    return static_cast<float>(gain_of(spec, taps)) != 1;
  };
  if (spec.input_gain != 0 || spec.offset != 0 || std::ranges::any_of(spec.filters, has_gain))
    return Finish::kGeneral;
  // Deep samples and narrow blurs wait for memory, and would gain nothing more.
  if (spec.plane.shape.type != SampleType::kU8 || longest_reach_of(spec) == 1)
    return Finish::kPlain;
  // A box is exact only if the weights along its rows are a power of two. It comes alone, so it
  // is the long one.
  const auto is_box = [](const SeparableTaps& taps) {
    return reach_of(taps) > 1 &&
           std::ranges::adjacent_find(taps.x, std::not_equal_to()) == taps.x.end();
  };
  return std::ranges::any_of(spec.filters, is_box) ? Finish::kGeneral : Finish::kUnit;
}

float4 four_of(double value) {
  const auto single = static_cast<float>(value);
  return {single, single, single, single};
}

class TensorBlur final : public PlaneKernel {
 public:
  TensorBlur(const SeparableSpec& spec, CudaDevice& device)
      : traits_(spec.plane),
        input_gain_(static_cast<float>(spec.input_gain)),
        finish_(finish_of(spec)),
        longest_reach_(longest_reach_of(spec)) {
    const double centre = spec.plane.mid_value();
    for (const SeparableTaps& taps : spec.filters) {
      const auto [x, y] = finish_ == Finish::kUnit
                              ? to_unit_half_taps(taps)
                              : SeparableTaps{to_half_taps(taps.x), to_half_taps(taps.y)};
      const int reach = reach_of(taps);
      std::vector<std::uint16_t> fragments;
      append_band(x, reach, BandAxis::kX, fragments);
      append_band(y, reach, BandAxis::kY, fragments);
      bands_.push_back(device.upload<std::uint16_t>(fragments));

      // Dividing by the halves' own sums keeps a flat frame flat, however they were rounded.
      const double gain = gain_of(spec, taps);
      const double row_gain = sum_of(x) * kSampleScale;
      const SumStarts starts{four_of(-centre * row_gain), four_of(centre)};
      starts_.push_back(device.upload(std::span(&starts, 1)));
      blurs_.push_back({.bands = reinterpret_cast<const uint4*>(bands_.back().get()),
                        .starts = reinterpret_cast<const SumStarts*>(starts_.back().get()),
                        .reach = reach,
                        .scale = static_cast<float>(gain / (row_gain * sum_of(y))),
                        .bias = static_cast<float>(centre * gain + spec.offset)});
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
    return longest_reach_ <= (finish_ == Finish::kGeneral ? 1 : 2) ? longest_reach_ : kMaxReach;
  }

  template <typename T>
  auto choose_kernel() const {
    constexpr Finish kLong = sizeof(T) == 1 ? Finish::kUnit : Finish::kPlain;
    const int reach = kernel_reach();
    if (finish_ == Finish::kGeneral)
      return reach == 1 ? blur_tiles<T, 1, Finish::kGeneral>
                        : blur_tiles<T, kMaxReach, Finish::kGeneral>;
    if (reach == 1) return blur_tiles<T, 1, Finish::kPlain>;
    return reach == 2 ? blur_tiles<T, 2, kLong> : blur_tiles<T, kMaxReach, kLong>;
  }

  PlaneTraits traits_;
  float input_gain_;
  Finish finish_;
  int longest_reach_;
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
