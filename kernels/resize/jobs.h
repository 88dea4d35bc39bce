#pragma once

#include "kernels/runs/lanes.h"

namespace framepipe {

/// Resampling along one axis: output i is the sum over t of `weights[t * size + i]` times input
/// `first[i] + t`. Neighbouring outputs find their weights side by side.
struct AxisTaps {
  const int* first = nullptr;
  const float* weights = nullptr;
  int size = 0;
  int taps = 0;
};

/// The first pass, to floats. It reads whole runs, and when shrinking leaves the second pass, which
/// cannot, fewer rows.
struct ResampleColumns {
  static constexpr int kGpuRun = 8;

  Plane source;
  Plane target;
  AxisTaps axis;

  template <int N>
  FRAMEPIPE_HD void run(int frame, int y, int x) const {
    const int first = axis.first[y];
    Lanes<float, N> sum{};
    for (int tap = 0; tap < axis.taps; ++tap) {
      add_scaled(sum, axis.weights[tap * axis.size + y],
                 Row(source, frame, first + tap).load<float, N>(x));
    }
    Row(target, frame, y).store_floats(x, sum);
  }
};

struct ResampleRows {
  static constexpr int kGpuRun = 2;

  Plane source;
  Plane target;
  AxisTaps axis;
  int max_value = 255;

  template <int N>
  FRAMEPIPE_HD void run(int frame, int y, int x) const {
    const float* row = source.row<float>(frame, y);
    const auto first = load_run<int, N>(axis.first, x, axis.size);
    Lanes<float, N> sum{};
    for (int tap = 0; tap < axis.taps; ++tap) {
      const auto weights = load_run<float, N>(axis.weights + tap * axis.size, x, axis.size);
      FRAMEPIPE_UNROLL
      for (int i = 0; i < N; ++i) sum[i] += weights[i] * row[first[i] + tap];
    }
    Row(target, frame, y).store_rounded(x, sum, max_value);
  }
};

}  // namespace framepipe
