#pragma once

#include <algorithm>

#include "kernels/common/map_pixels.h"

namespace framepipe::kernels {

/// R, G and B, padded to 16 bytes so that either back end reads them at once.
struct alignas(16) LutColor {
  float channel[4];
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
  FRAMEPIPE_HD void apply_curves(Pixels<N>& rgb) const {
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
  FRAMEPIPE_HD void apply_lattice(Pixels<N>& rgb) const {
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

/// Code values to RGB, through the tables and back.
struct LutPixels {
  static constexpr bool kInterpolatesChroma = true;

  FloatColorMap to_rgb;
  FloatColorMap to_codes;
  LutTable curves;
  LutTable lattice;

  template <int N>
  FRAMEPIPE_HD void apply(int /*frame*/, int /*y*/, int /*x*/, Pixels<N>& pixels) const {
    transform(to_rgb, pixels);
    if (curves.colors != nullptr) curves.apply_curves(pixels);
    if (lattice.colors != nullptr) lattice.apply_lattice(pixels);
    transform(to_codes, pixels);
  }
};

/// Queues `map` for every pixel.
void apply_lut(Stream& stream, const Batch& input, const Batch& output, const LutPixels& map);

}  // namespace framepipe::kernels
