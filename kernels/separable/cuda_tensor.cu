// Separable blurs on the tensor cores, all from one read of the plane.
//
// A block loads one tile. For each blur in turn, a warp walks down its strip 16 rows at a time. The
// row pass's sums come out transposed, which is the very layout that the column pass takes them in,
// so the half-filtered image never leaves registers. That leaves about five instructions for each
// sample written, and memory sets the pace.

#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/common/cuda/band_tile.cuh"
#include "kernels/common/planes.h"
#include "kernels/common/weights.h"
#include "kernels/separable/cuda_paths.h"

namespace framepipe::kernels::cuda {
namespace {

constexpr int kMaxReach = 4;
constexpr int kBlursPerLaunch = 8;

struct Blur {
  Plane output;
  const uint4* bands;  ///< the row pass's matrices, then the column pass's
  int reach;
  float row_start;  ///< centres the row sums on zero, which gains a bit of precision as halves
  float scale;      ///< from column sums to code values
  float bias;
};

struct Blurs {
  Blur items[kBlursPerLaunch];
  int count;
  float input_gain;
};

/// 16 rows of a strip after the row pass, as the column pass's operands: one for each 8 columns.
template <typename T>
struct RowSums {
  uint2 operands[kStripBlocks<T>][2];
};

__device__ std::uint32_t to_half_pair(float low, float high) {
  const __half2 pair = __floats2half2_rn(low, high);
  std::uint32_t bits = 0;
  memcpy(&bits, &pair, sizeof bits);
  return bits;
}

template <typename T, int kReach>
__device__ RowSums<T> row_pass(const BandTile<T>& tile, const uint4 (&band)[kReach + 1], int y,
                               float start) {
  float sums[2][kStripBlocks<T>][4];
  RowSums<T> result;
#pragma unroll
  for (int half = 0; half < 2; ++half) {
#pragma unroll
    for (auto& block : sums[half]) block[0] = block[1] = block[2] = block[3] = start;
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

/// A plain blur stays in range and has a whole `bias`, so one instruction scales and rounds it.
template <typename T, int kReach, bool kPlain>
__device__ void blur_strip(const BandTile<T>& tile, const Blur& blur, float input_gain,
                           float max_value) {
  uint4 row_band[kReach + 1];
  uint4 column_band[kReach + 1];
#pragma unroll
  for (int matrix = 0; matrix <= kReach; ++matrix) {
    row_band[matrix] = blur.bands[matrix * kWarpSize + tile.lane()];
    column_band[matrix] = blur.bands[(kReach + 1 + matrix) * kWarpSize + tile.lane()];
  }

  constexpr int kHalo = kReach * kBandBlock / 2;
  RowSums<T> window[kReach + 1];
#pragma unroll
  for (int step = 0; step < kReach; ++step) {
    window[step + 1] =
        row_pass<T, kReach>(tile, row_band, step * kBandBlock - kHalo, blur.row_start);
  }

  typename BandTile<T>::Writer writer(tile, blur.output);
  for (int y = 0; y < tile.rows(); y += kBandBlock) {
#pragma unroll
    for (int step = 0; step < kReach; ++step) window[step] = window[step + 1];
    window[kReach] = row_pass<T, kReach>(tile, row_band, y + kHalo, blur.row_start);

    StripCodes<T> codes[2];
#pragma unroll
    for (int block = 0; block < kStripBlocks<T>; ++block) {
#pragma unroll
      for (int side = 0; side < 2; ++side) {
        float sums[4] = {};
#pragma unroll
        for (int step = 0; step <= kReach; ++step) {
          multiply_add(sums, column_band[step], window[step].operands[block][side]);
        }
#pragma unroll
        for (int i = 0; i < 4; ++i) {
          const int half = i / 2;
          const int column = 2 * side + i % 2;
          if constexpr (kPlain) {
            codes[half][block][column] =
                __float_as_uint(fmaf(sums[i], blur.scale, blur.bias + kRoundingBias));
          } else {
            const float input = tile.samples(block * kBandBlock, y + 8 * half).as_float(column);
            codes[half][block][column] =
                to_code(fmaf(input, input_gain, fmaf(sums[i], blur.scale, blur.bias)), max_value);
          }
        }
      }
    }
    writer.write(codes[0]);
    writer.write(codes[1]);
  }
}

template <typename T, int kReach, bool kPlain>
__device__ void blur_strip_within(const BandTile<T>& tile, const Blur& blur, float input_gain,
                                  float max_value) {
  if constexpr (kReach > 1) {
    if (blur.reach < kReach)
      return blur_strip_within<T, kReach - 1, kPlain>(tile, blur, input_gain, max_value);
  }
  blur_strip<T, kReach, kPlain>(tile, blur, input_gain, max_value);
}

/// A kernel for short reaches alone needs fewer registers, so more blocks hide each other's loads.
template <typename T, int kLongestReach, bool kPlain>
__global__ void __launch_bounds__(kTileThreads, kLongestReach == 1 && kPlain ? 6
                                                : kLongestReach <= 2         ? 4
                                                                             : 3)
    blur_tiles(Plane input, PlaneTraits traits, TileShape shape,
               const __grid_constant__ Blurs blurs) {
  const BandTile<T> tile(input, traits, shape);
  if (!tile.strip_is_in(input)) return;
  for (int i = 0; i < blurs.count; ++i) {
    const Blur blur = blurs.items[i];
    blur_strip_within<T, kLongestReach, kPlain>(tile, blur, blurs.input_gain,
                                                static_cast<float>(traits.max_value()));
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

class TensorBlur final : public PlaneKernel {
 public:
  TensorBlur(const SeparableSpec& spec, CudaDevice& device)
      : traits_(spec.plane),
        input_gain_(static_cast<float>(spec.input_gain)),
        is_plain_(spec.input_gain == 0 && spec.offset == 0) {
    const double centre = spec.plane.mid_value();
    for (const SeparableTaps& taps : spec.filters) {
      const std::vector<double> x = to_half_taps(taps.x);
      const std::vector<double> y = to_half_taps(taps.y);
      const int reach = reach_of(taps);
      std::vector<std::uint16_t> fragments;
      append_band(x, reach, BandAxis::kX, fragments);
      append_band(y, reach, BandAxis::kY, fragments);
      bands_.push_back(device.upload<std::uint16_t>(fragments));

      // Dividing by the halves' own sums keeps a flat frame flat, however they were rounded.
      const double gain = gain_of(spec, taps);
      const double row_gain = sum_of(x) * kSampleScale;
      blurs_.push_back({.bands = reinterpret_cast<const uint4*>(bands_.back().get()),
                        .reach = reach,
                        .row_start = static_cast<float>(-centre * row_gain),
                        .scale = static_cast<float>(gain / (row_gain * sum_of(y))),
                        .bias = static_cast<float>(centre * gain + spec.offset)});
      longest_reach_ = std::max(longest_reach_, reach);
      is_plain_ = is_plain_ && static_cast<float>(gain) == 1;
    }
  }

  void run(Stream& stream, const Plane& input, std::span<const Plane> outputs,
           std::byte* /*scratch*/) const override {
    // Tall tiles repeat less halo; short ones overlap their loads better.
    const int wanted_rows = longest_reach_ == 1 ? 48 : 96;
    const TileShape shape = TileShape::cover(
        traits_.shape, longest_reach_, longest_reach_ * kBandBlock / 2, wanted_rows, kBandBlock);
    for (std::size_t first = 0; first < blurs_.size(); first += kBlursPerLaunch) {
      Blurs blurs{.count = std::min<int>(kBlursPerLaunch, blurs_.size() - first),
                  .input_gain = input_gain_};
      for (int i = 0; i < blurs.count; ++i) {
        blurs.items[i] = blurs_[first + i];
        blurs.items[i].output = outputs[first + i];
      }
      on_integer_type(input.type, [&]<typename T>(T) {
        launch(stream, choose_kernel<T>(), shape.launch_shape(input), input, traits_, shape, blurs);
      });
    }
  }

 private:
  template <typename T>
  auto choose_kernel() const {
    if (!is_plain_)
      return longest_reach_ == 1 ? blur_tiles<T, 1, false> : blur_tiles<T, kMaxReach, false>;
    if (longest_reach_ == 1) return blur_tiles<T, 1, true>;
    return longest_reach_ == 2 ? blur_tiles<T, 2, true> : blur_tiles<T, kMaxReach, true>;
  }

  PlaneTraits traits_;
  float input_gain_;
  bool is_plain_;
  int longest_reach_ = 1;
  std::vector<Blur> blurs_;
  std::vector<Buffer> bands_;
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
