// Two-dimensional correlation on the tensor cores: a banded product for each row of the kernel.
//
// A warp keeps the sums of 32 rows of its strip in registers while it goes through the kernel's
// rows, so each row's matrices are fetched once for 32 rows, and each block of samples serves every
// output block that it reaches. Small kernels run at the pace of memory, large ones at that of the
// tensor cores.

#include <algorithm>
#include <cmath>

#include "kernels/common/cuda/band_tile.cuh"
#include "kernels/common/planes.h"
#include "kernels/convolve/cuda_paths.h"

namespace framepipe::kernels::cuda {
namespace {

constexpr int kRowGroups = 4;  // of 8 rows
constexpr int kRowsAtOnce = 8 * kRowGroups;

struct Bands {
  const uint4* matrices;  ///< for each term, for each of the kernel's rows
  int height;
  int terms;  ///< 2 if each weight is the sum of two halves
  float scale;
  float bias;
};

template <typename T, int kReach>
__global__ void __launch_bounds__(kTileThreads, 5)
    convolve_tiles(Plane input, Plane output, PlaneTraits traits, TileShape shape, Bands bands) {
  const BandTile<T> tile(input, traits, shape);
  if (!tile.strip_is_in(input)) return;
  const auto max_value = static_cast<float>(traits.max_value());

  typename BandTile<T>::Writer writer(tile, output);
  for (int y = 0; y < tile.rows(); y += kRowsAtOnce) {
    float sums[kRowGroups][kStripBlocks<T>][4] = {};
    const uint4* matrix = bands.matrices + tile.lane();
    for (int term = 0; term < bands.terms; ++term) {
      for (int dy = -shape.halo_y; dy <= shape.halo_y; ++dy) {
        uint4 band[kReach + 1];
#pragma unroll
        for (int i = 0; i <= kReach; ++i, matrix += kWarpSize) band[i] = __ldg(matrix);
#pragma unroll
        for (int group = 0; group < kRowGroups; ++group) {
          tile.template filter_rows<kReach>(band, y + 8 * group + dy, sums[group]);
        }
      }
    }

#pragma unroll
    for (int group = 0; group < kRowGroups; ++group) {
      StripCodes<T> codes;
#pragma unroll
      for (int block = 0; block < kStripBlocks<T>; ++block) {
        const auto code = [&](int i) {
          return to_code(fmaf(sums[group][block][i], bands.scale, bands.bias), max_value);
        };
#pragma unroll
        for (int i = 0; i < 4; i += 2) {
          codes[block][i] = transpose_8x8(__byte_perm(code(i), code(i + 1), 0x5410));
          codes[block][i + 1] = codes[block][i] >> 16;
        }
      }
      writer.write(codes);
    }
  }
}

/// A kernel's weights, times `scale`, as one or two terms that halves hold exactly.
struct HalfWeights {
  double scale = 1;
  std::vector<std::vector<double>> terms;
  double lost = 0;  ///< the sum of what the terms leave out
};

HalfWeights to_half_weights(const ConvolveSpec& spec) {
  double largest = 0;
  for (const double weight : spec.weights) largest = std::max(largest, std::abs(weight));
  // A power of two keeps whole weights exact.
  HalfWeights halves{.scale = largest > 0 ? std::ldexp(kLargestWeight, -std::ilogb(largest)) : 1};
  std::vector<double> remaining = spec.weights;
  for (double& weight : remaining) weight *= halves.scale;

  // Samples lie within half the range of its middle, where the bias makes up for what was lost.
  constexpr double kWorstError = 0.25;
  constexpr double kWorstDrift = 0.01;
  const double code_values = spec.plane.max_value() / (2 * halves.scale * std::abs(spec.divisor));
  while (halves.terms.size() < 2) {
    std::vector<double>& term = halves.terms.emplace_back();
    double error = 0;
    halves.lost = 0;
    for (double& weight : remaining) {
      weight -= term.emplace_back(nearest_half(weight));
      error += std::abs(weight);
      halves.lost += weight;
    }
    if (error * code_values < kWorstError && std::abs(halves.lost) * code_values < kWorstDrift)
      break;
  }
  return halves;
}

class TensorConvolution final : public PlaneKernel {
 public:
  TensorConvolution(const ConvolveSpec& spec, CudaDevice& device)
      : traits_(spec.plane), reach_(reach_of(spec.width / 2)) {
    const HalfWeights halves = to_half_weights(spec);
    std::vector<std::uint16_t> fragments;
    for (const std::vector<double>& term : halves.terms) {
      for (int row = 0; row < spec.height; ++row) {
        append_band(std::span(term).subspan(row * spec.width, spec.width), reach_, BandAxis::kX,
                    fragments);
      }
    }
    matrices_ = device.upload<std::uint16_t>(fragments);
    const double unit = 1 / (halves.scale * spec.divisor);
    bands_ = {
        .matrices = reinterpret_cast<const uint4*>(matrices_.get()),
        .height = spec.height,
        .terms = static_cast<int>(halves.terms.size()),
        .scale = static_cast<float>(unit / kSampleScale),
        .bias = static_cast<float>(spec.offset + halves.lost * unit * spec.plane.max_value() / 2)};
  }

  void run(Stream& stream, const Plane& input, std::span<const Plane> outputs,
           std::byte* /*scratch*/) const override {
    const TileShape shape =
        TileShape::cover(traits_.shape, reach_, bands_.height / 2, 2 * kRowsAtOnce, kRowsAtOnce);
    on_integer_type(input.type, [&]<typename T>(T) {
      launch(stream, reach_ == 1 ? convolve_tiles<T, 1> : convolve_tiles<T, 2>,
             shape.launch_shape(input), input, outputs[0], traits_, shape, bands_);
    });
  }

 private:
  static_assert(reach_of(kMaxKernelSide / 2) == 2);

  PlaneTraits traits_;
  int reach_;
  Buffer matrices_;
  Bands bands_{};
};

}  // namespace
}  // namespace framepipe::kernels::cuda

namespace framepipe::kernels {

std::unique_ptr<PlaneKernel> make_cuda_kernel(const ConvolveSpec& spec, CudaDevice& device) {
  // The tensor cores truncate their sums to 24 bits, once for each of up to 186 products.
  constexpr double kLargestAccurateSum = 0x1p16;
  if (!cuda::has_band_path(spec.plane, device.gpu()) ||
      cuda::largest_sum(spec) > kLargestAccurateSum)
    return cuda::make_direct_convolution(spec, device);
  return std::make_unique<cuda::TensorConvolution>(spec, device);
}

}  // namespace framepipe::kernels
