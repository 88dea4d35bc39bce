#pragma once

#include "kernels/common/border.h"
#include "kernels/common/vec.h"

namespace framepipe::kernels {

/// How a plane's samples lie on another plane's grid, along one axis.
struct GridStep {
  /// log2 of the plane's spacing over the grid's, from -2 to 2. A coarser plane is interpolated
  /// linearly, and a finer one is averaged.
  int shift = 0;
  /// How far a coarse sample lies before the middle of the fine ones it covers, in fine samples.
  float lead = 0;
};

/// An integer plane, read on the grid of a plane of another subsampling. Edges repeat.
struct Regridded {
  Plane plane;
  GridStep x_step;
  GridStep y_step;

  /// Reads a plane that is wider than the grid, by averaging along its rows.
  template <int N>
  FRAMEPIPE_HD Vec<float, N> average(int frame, int y, int x) const {
    return x_step.shift == -1 ? averaged<N, 2>(frame, y, x) : averaged<N, 4>(frame, y, x);
  }

  /// Reads a plane that is no wider than the grid.
  template <int N>
  FRAMEPIPE_HD Vec<float, N> interpolate(int frame, int y, int x) const {
    if (x_step.shift == 1) return stretched<N, 2>(frame, y, x);
    if (x_step.shift == 2) return stretched<N, 4>(frame, y, x);
    Vec<float, N> sum{};
    for_each_row(frame, y,
                 [&](Row row, float weight) { add_scaled(sum, weight, row.load<float, N>(x)); });
    return sum;
  }

 private:
  /// Calls `body` with each row of the plane that has a share in the grid's row `y`.
  template <typename Body>
  FRAMEPIPE_HD void for_each_row(int frame, int y, const Body& body) const {
    int first = y;
    int count = 1;
    float first_weight = 1;
    float weight = 0;
    float last_weight = 0;
    if (y_step.shift > 0) {
      const float spacing = y_step.shift == 1 ? 0.5F : 0.25F;
      const float position = (y + 0.5F + y_step.lead) * spacing + 0.5F;  // plus 1, to stay positive
      first = static_cast<int>(position) - 1;
      count = 2;
      last_weight = position - (first + 1);
      first_weight = 1 - last_weight;
    } else if (y_step.shift < 0) {
      weight = y_step.shift == -1 ? 0.5F : 0.25F;
      first = (y << -y_step.shift) - 1;
      count = (1 << -y_step.shift) + 1;
      first_weight = y_step.lead * weight;
      last_weight = weight - first_weight;
    }
    FRAMEPIPE_KEEP_LOOP
    for (int i = 0; i < count; ++i) {
      const float share = i == 0 ? first_weight : i == count - 1 ? last_weight : weight;
      if (share != 0) body(Row(plane, frame, clamp_index(first + i, plane.height)), share);
    }
  }

  /// The plane's columns `x - 1` to `x + N`, at the grid's row `y`.
  template <int N>
  FRAMEPIPE_HD Vec<float, N + 2> columns_around(int frame, int y, int x) const {
    Vec<float, N> middle{};
    Vec<float, N + 2> columns;
    columns[0] = columns[N + 1] = 0;
    for_each_row(frame, y, [&](Row row, float weight) {
      add_scaled(middle, weight, row.load<float, N>(x));
      columns[0] += weight * row.sample(clamp_index(x - 1, plane.width));
      columns[N + 1] += weight * row.sample(clamp_index(x + N, plane.width));
    });
    FRAMEPIPE_UNROLL
    for (int i = 0; i < N; ++i) columns[i + 1] = middle[i];
    return columns;
  }

  template <int N, int kFactor>
  FRAMEPIPE_HD Vec<float, N> stretched(int frame, int y, int x) const {
    const auto coarse = columns_around<N / kFactor>(frame, y, x / kFactor);
    Vec<float, N> fine;
    FRAMEPIPE_UNROLL
    for (int i = 0; i < N / kFactor; ++i) {
      FRAMEPIPE_UNROLL_SHORT
      for (int phase = 0; phase < kFactor; ++phase) {
        const float offset = (phase + 0.5F + x_step.lead) / kFactor - 0.5F;
        const float slope =
            phase < kFactor / 2 ? coarse[i + 1] - coarse[i] : coarse[i + 2] - coarse[i + 1];
        fine[i * kFactor + phase] = coarse[i + 1] + offset * slope;
      }
    }
    return fine;
  }

  template <int N, int kFactor>
  FRAMEPIPE_HD Vec<float, N> averaged(int frame, int y, int x) const {
    const auto fine = columns_around<N * kFactor>(frame, y, x * kFactor);
    return make_vec<float, N>([&](int i) {
      const int before = i * kFactor;
      float sum = fine[before + 1] + fine[before + 2];
      if constexpr (kFactor == 4) sum += fine[before + 3] + fine[before + 4];
      return (sum + x_step.lead * (fine[before] - fine[before + kFactor])) / kFactor;
    });
  }
};

}  // namespace framepipe::kernels
