#pragma once

#include <array>

#include "kernels/convert/samples.h"

namespace framepipe::kernels {

/// One plane of the result as a sum of the source's planes.
struct PlaneRecipe {
  std::array<double, kMaxPlanes> weights{};
  double offset = 0;
};

/// Changes the colour model, matrix, range, depth, subsampling and alpha of planar samples, keeping
/// their size. Each sample is rounded once.
class Recolorer {
 public:
  Recolorer(const FrameFormat& from, const FrameFormat& to);

  /// True if the plane is the same in both formats, and so need not be made.
  bool keeps_plane(int plane) const;

  /// Makes one plane of the result.
  void run(Stream& stream, const Batch& source, int plane, const Plane& target) const;

 private:
  FrameFormat from_;
  FrameFormat to_;
  std::array<PlaneRecipe, kMaxPlanes> recipes_{};
};

/// The mix that writes the luma of `source` (BT.709's, of RGB) to `target`, shifted up to `depth`
/// bits, and averaged over squares of `1 << shrink` samples a side.
MixPlanes luma_mix(const Batch& source, const Plane& target, int depth, int shrink = 0);

}  // namespace framepipe::kernels
