#pragma once

#include <vector>

#include "core/device.h"
#include "kernels/resize/jobs.h"

namespace framepipe {

/// Catmull-Rom scaling of a format's planes to another size, widened when shrinking. Edges repeat,
/// chroma keeps its place against luma, and each sample is rounded once.
class Resampler {
 public:
  Resampler(const FrameFormat& from, int width, int height, Device& device);

  std::size_t scratch_bytes(int frames) const;

  /// `target` may be a window on a larger plane.
  void run(Stream& stream, int plane, const Plane& source, const Plane& target,
           std::byte* scratch) const;

 private:
  struct Axis {
    Buffer first;
    Buffer weights;
    AxisTaps taps;
  };

  /// `from` and `to` count luma samples; `shift` and `lead` place the plane's samples among them.
  static Axis make_axis(int from, int to, int shift, double lead, Device& device);

  FrameFormat from_;
  std::vector<Axis> horizontal_;  ///< for planes of full size, then for chroma if there is any
  std::vector<Axis> vertical_;
};

}  // namespace framepipe
