#pragma once

#include <vector>

#include "core/device.h"
#include "kernels/common/vec.h"

namespace framepipe::kernels {

/// Resampling along one axis: output i is the sum over t of `weights[t * size + i]` times input
/// `first[i] + t`. Neighbouring outputs find their weights side by side.
struct AxisTaps {
  const int* first = nullptr;
  const float* weights = nullptr;
  int size = 0;
  int taps = 0;
};

/// The vertical pass, which writes floats. It goes first because it can read whole Vecs. The
/// horizontal pass cannot, and this way it has fewer rows to do when the picture shrinks.
struct ResampleColumns {
  static constexpr int kGpuWidth = 8;

  Plane source;
  Plane target;
  AxisTaps axis;

  template <int N>
  FRAMEPIPE_HD void run(int frame, int y, int x) const {
    const int first = axis.first[y];
    Vec<float, N> sum{};
    for (int tap = 0; tap < axis.taps; ++tap) {
      add_scaled(sum, axis.weights[tap * axis.size + y],
                 Row(source, frame, first + tap).load<float, N>(x));
    }
    Row(target, frame, y).store_floats(x, sum);
  }
};

struct ResampleRows {
  static constexpr int kGpuWidth = 2;

  Plane source;
  Plane target;
  AxisTaps axis;
  int max_value = 255;

  template <int N>
  FRAMEPIPE_HD void run(int frame, int y, int x) const {
    const float* row = source.row<float>(frame, y);
    const auto first = load_vec<int, N>(axis.first, x, axis.size);
    Vec<float, N> sum{};
    for (int tap = 0; tap < axis.taps; ++tap) {
      const auto weights = load_vec<float, N>(axis.weights + tap * axis.size, x, axis.size);
      FRAMEPIPE_UNROLL
      for (int i = 0; i < N; ++i) sum[i] += weights[i] * row[first[i] + tap];
    }
    Row(target, frame, y).store_rounded(x, sum, max_value);
  }
};

/// Catmull-Rom scaling of a format's planes to another size, widened when shrinking. Edges repeat,
/// chroma keeps its place against luma, and each sample is rounded once.
class Resampler {
 public:
  Resampler(const FrameFormat& from, int width, int height, Device& device);

  std::size_t scratch_bytes(int frames) const;

  /// `target` may be a region of a larger plane.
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

}  // namespace framepipe::kernels
