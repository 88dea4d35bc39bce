#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/plane.h"
#include "core/stream.h"
#include "kernels/common/border.h"

namespace framepipe::kernels {

/// Whole numbers, so that a score depends on no order of summing.
struct Moments {
  std::int64_t sum = 0;
  std::int64_t squares = 0;
};

/// The moments of the Laplacian down a strip, one sample wide, of a 16-bit plane.
struct SumLaplacian {
  static constexpr int kBandRows = 128;

  Plane plane;
  Moments* strips;  ///< frame after frame

  FRAMEPIPE_HD int strips_per_frame() const {
    return plane.width * ceil_div(plane.height, int{kBandRows});
  }

  FRAMEPIPE_HD void operator()(int frame, int strip) const {
    const int x = strip % plane.width;
    const int band = strip / plane.width;
    const int left = reflect_index(x - 1, plane.width);
    const int right = reflect_index(x + 1, plane.width);
    const auto row = [&](int y) { return plane.row<const std::uint16_t>(frame, y); };
    Moments moments;
    for (int y = band * kBandRows; y < std::min((band + 1) * kBandRows, plane.height); ++y) {
      const int above = reflect_index(y - 1, plane.height);
      const int below = reflect_index(y + 1, plane.height);
      const std::int64_t laplacian =
          row(above)[x] + row(below)[x] + row(y)[left] + row(y)[right] - 4 * row(y)[x];
      moments.sum += laplacian;
      moments.squares += laplacian * laplacian;
    }
    strips[std::int64_t{frame} * strips_per_frame() + strip] = moments;
  }
};

/// The variance of the Laplacian of luma, in 8-bit code values at any depth. Luma is first averaged
/// over squares of 4x4, which keeps its edges and a sixteenth of the noise's variance.
class SharpnessKernel {
 public:
  explicit SharpnessKernel(const FrameFormat& format);

  std::size_t scratch_bytes(int frames) const { return stacked_bytes(coarse_, frames); }

  /// The size of one frame's partial sums.
  std::size_t sums_bytes() const { return strips_per_frame() * sizeof(Moments); }

  /// Writes the partial sums of each frame in turn.
  void run(Stream& stream, const Batch& batch, std::byte* sums, std::byte* scratch) const;

  /// From one frame's partial sums, in host memory.
  double score(const std::byte* sums) const;

 private:
  std::size_t strips_per_frame() const;

  PlaneShape coarse_;
};

}  // namespace framepipe::kernels
