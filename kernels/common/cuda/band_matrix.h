#pragma once

// A filter along one axis is a product with a banded matrix. This is the host's half of doing that
// on the tensor cores: the weights as halves, in the order in which a warp's lanes hold them.

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/common/plane_kernel.h"

namespace framepipe::kernels::cuda {

/// A product makes a block of this many samples along the axis.
inline constexpr int kBandBlock = 16;

/// A sample of up to 11 bits, read as a half, is its own value times kSampleScale: the subnormal
/// halves and the first normal ones are evenly spaced. So samples need no conversion.
inline constexpr int kMaxBandDepth = 11;
inline constexpr double kSampleScale = 0x1p-24;

/// Weights are scaled up to about this, so that the smallest keep all their bits.
inline constexpr double kLargestWeight = 0x1p14;

/// A filter of `reach` reads 8 * reach samples past each end of a block: reach + 1 products.
constexpr int reach_of(int radius) { return radius == 0 ? 1 : ceil_div(radius, kBandBlock / 2); }

/// Devices before sm_80 lack the instructions.
inline bool has_band_path(const PlaneTraits& plane, const GpuTraits& gpu) {
  return gpu.compute_capability >= 80 && plane.depth <= kMaxBandDepth;
}

enum class BandAxis {
  kX,  ///< rows and columns reordered, so that each lane has four adjacent samples
  kY,
};

double nearest_half(double value);

/// Appends the `reach + 1` matrices of `taps`, which halves hold exactly, as a uint4 for each lane.
void append_band(std::span<const double> taps, int reach, BandAxis axis,
                 std::vector<std::uint16_t>& fragments);

}  // namespace framepipe::kernels::cuda
