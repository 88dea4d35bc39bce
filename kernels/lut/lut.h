#pragma once

#include <algorithm>

#include "core/stream.h"
#include "kernels/convert/regrid.h"

namespace framepipe::kernels {

/// R, G and B, padded to 16 bytes so that either back end reads them at once.
struct alignas(16) LutColor {
  float channel[4];
};

/// A ColorMap for the device.
struct FloatColorMap {
  float rows[3][4] = {};

  FRAMEPIPE_HD float apply(int row, float a, float b, float c) const {
    return rows[row][0] * a + rows[row][1] * b + rows[row][2] * c + rows[row][3];
  }
};

/// A table of a .cube file, in the device's memory.
struct LutTable {
  const LutColor* colors = nullptr;  ///< null if there is no such table
  int size = 0;
  float scale[3] = {};  ///< from a channel's value to its position in the table
  float offset[3] = {};

  /// The entry at or below each value, and how far the value lies toward the next.
  template <int N>
  struct Cells {
    Vec<int, N> index;
    Vec<float, N> share;
  };

  template <int N>
  FRAMEPIPE_HD Cells<N> locate(int channel, const Vec<float, N>& values) const {
    const auto last = static_cast<float>(size - 1);
    const auto positions = make_vec<float, N>([&](int i) {
      const float position = values[i] * scale[channel] + offset[channel];
      return position > 0 ? position : 0.0F;
    });
    const auto clamped =
        make_vec<float, N>([&](int i) { return positions[i] < last ? positions[i] : last; });
    Cells<N> cells;
    cells.index =
        make_vec<int, N>([&](int i) { return std::min(static_cast<int>(clamped[i]), size - 2); });
    cells.share = make_vec<float, N>([&](int i) { return clamped[i] - cells.index[i]; });
    return cells;
  }

  template <int N>
  FRAMEPIPE_HD void apply_curves(Vec<float, N> (&rgb)[3]) const {
    FRAMEPIPE_UNROLL
    for (int c = 0; c < 3; ++c) {
      const Cells<N> cells = locate(c, rgb[c]);
      rgb[c] = make_vec<float, N>([&](int i) {
        const LutColor* below = colors + cells.index[i];
        return below[0].channel[c] + cells.share[i] * (below[1].channel[c] - below[0].channel[c]);
      });
    }
  }

  /// Tetrahedral: the path from a cell's darkest corner to its brightest takes the axes in the
  /// order of their shares.
  template <int N>
  FRAMEPIPE_HD void apply_lattice(Vec<float, N> (&rgb)[3]) const {
    const Cells<N> red = locate(0, rgb[0]);
    const Cells<N> green = locate(1, rgb[1]);
    const Cells<N> blue = locate(2, rgb[2]);
    const int side = size;
    const int diagonal = 1 + side + side * side;
    Vec<int, N> darkest;
    Vec<int, N> first_step;
    Vec<int, N> last_step;
    Vec<float, N> most;
    Vec<float, N> middle;
    Vec<float, N> least;
    FRAMEPIPE_UNROLL
    for (int i = 0; i < N; ++i) {
      const float r = red.share[i];
      const float g = green.share[i];
      const float b = blue.share[i];
      const float upper = r > g ? r : g;
      const float lower = r < g ? r : g;
      const int upper_step = r > g ? 1 : side;
      darkest[i] = red.index[i] + side * (green.index[i] + side * blue.index[i]);
      first_step[i] = b > upper ? side * side : upper_step;
      last_step[i] = b < lower ? side * side : 1 + side - upper_step;
      most[i] = b > upper ? b : upper;
      least[i] = b < lower ? b : lower;
      middle[i] = r + g + b - most[i] - least[i];
    }
    Vec<LutColor, N> results;
    FRAMEPIPE_UNROLL
    for (int i = 0; i < N; ++i) {
      const LutColor c0 = colors[darkest[i]];
      const LutColor c1 = colors[darkest[i] + first_step[i]];
      const LutColor c2 = colors[darkest[i] + diagonal - last_step[i]];
      const LutColor c3 = colors[darkest[i] + diagonal];
      FRAMEPIPE_UNROLL
      for (int c = 0; c < 4; ++c) {
        results[i].channel[c] = c0.channel[c] + most[i] * (c1.channel[c] - c0.channel[c]) +
                                middle[i] * (c2.channel[c] - c1.channel[c]) +
                                least[i] * (c3.channel[c] - c2.channel[c]);
      }
    }
    FRAMEPIPE_UNROLL
    for (int i = 0; i < N; ++i) {
      FRAMEPIPE_UNROLL_SHORT
      for (int c = 0; c < 3; ++c) rgb[c][i] = results[i].channel[c];
    }
  }
};

/// Code values to RGB, through the tables and back, in one pass. Its extent is as wide as luma and
/// as high as chroma: a call covers all the luma rows of one chroma row, so chroma is averaged in
/// registers.
struct ApplyLut {
  static constexpr int kGpuWidth = 4;

  int planes = 3;  ///< 1 for grey
  Plane sources[3];
  Plane targets[3];
  int shift_x = 0;  ///< of the second and third planes
  int shift_y = 0;
  int max_value = 255;
  FloatColorMap to_rgb;
  FloatColorMap to_codes;
  LutTable curves;
  LutTable lattice;

  template <int N>
  FRAMEPIPE_HD void run(int frame, int chroma_y, int x) const {
    Vec<float, N> sums[2] = {};
    FRAMEPIPE_KEEP_LOOP
    for (int line = 0; line < 1 << shift_y; ++line) {
      const int y = std::min((chroma_y << shift_y) + line, sources[0].height - 1);
      Vec<float, N> values[3] = {Row(sources[0], frame, y).load<float, N>(x)};
      if (planes == 3) {
        values[1] = Regridded{sources[1], {shift_x}, {shift_y}}.interpolate<N>(frame, y, x);
        values[2] = Regridded{sources[2], {shift_x}, {shift_y}}.interpolate<N>(frame, y, x);
      }
      transform(to_rgb, values);
      if (curves.colors != nullptr) curves.apply_curves(values);
      if (lattice.colors != nullptr) lattice.apply_lattice(values);
      transform(to_codes, values);
      Row(targets[0], frame, y).store_rounded(x, values[0], max_value);
      add_scaled(sums[0], 1, values[1]);
      add_scaled(sums[1], 1, values[2]);
    }
    if (planes == 1) return;
    FRAMEPIPE_UNROLL
    for (int k = 0; k < 2; ++k) {
      const Row row(targets[k + 1], frame, chroma_y);
      if (shift_x == 0) store_mean<N, 1>(row, x, sums[k]);
      if (shift_x == 1) store_mean<N, 2>(row, x, sums[k]);
      if (shift_x == 2) store_mean<N, 4>(row, x, sums[k]);
    }
  }

 private:
  template <int N>
  FRAMEPIPE_HD static void transform(const FloatColorMap& map, Vec<float, N> (&values)[3]) {
    FRAMEPIPE_UNROLL
    for (int i = 0; i < N; ++i) {
      const float a = values[0][i];
      const float b = values[1][i];
      const float c = values[2][i];
      FRAMEPIPE_UNROLL_SHORT
      for (int row = 0; row < 3; ++row) values[row][i] = map.apply(row, a, b, c);
    }
  }

  template <int N, int kFactor>
  FRAMEPIPE_HD void store_mean(Row row, int x, Vec<float, N> sums) const {
    if (const int valid = sources[0].width - x; valid < N) {
      FRAMEPIPE_UNROLL
      for (int i = 1; i < N; ++i) sums[i] = i < valid ? sums[i] : sums[i - 1];
    }
    const float share = 1.0F / static_cast<float>(kFactor << shift_y);
    const auto means = make_vec<float, N / kFactor>([&](int i) {
      float sum = 0;
      FRAMEPIPE_UNROLL_SHORT
      for (int k = 0; k < kFactor; ++k) sum += sums[i * kFactor + k];
      return sum * share;
    });
    row.store_rounded(x / kFactor, means, max_value);
  }
};

/// Queues `kernel` over the whole of its planes.
void launch(Stream& stream, const ApplyLut& kernel);

}  // namespace framepipe::kernels
