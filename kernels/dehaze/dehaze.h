#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/device.h"
#include "kernels/common/map_pixels.h"
#include "kernels/dehaze/estimate.h"
#include "kernels/tone/smoother.h"

/// Removes the haze that estimate.h finds. Each pixel reads its gain from the bilateral grid, and
/// moves away from the airlight by it. That is linear, so it needs no conversion to RGB.
namespace framepipe::kernels {

/// A bilinear function's value at a corner, and its slopes in x, in y and in both.
struct alignas(16) Bilinear {
  float term[4];
};

/// The gains, less 1, between four cells' centres and two levels. A pixel reads one with two loads.
struct GainPatch {
  Bilinear lower;
  Bilinear rise;
};

/// A frame's table, in the form that is quickest to apply.
struct HazePatches {
  static constexpr int kPerCell = kHazeLevels - 1;

  float airlight[3];     ///< as code values
  float airlight_level;  ///< its luma signal
  GainPatch patches[CellGrid::kMaxCells * kPerCell];
};

/// An item for each patch.
struct MakePatch {
  CellGrid grid;
  FloatColorMap to_codes;
  FloatColorMap to_level;  ///< from R, G and B
  const std::uint16_t* tables;
  HazePatches* results;

  FRAMEPIPE_HD void operator()(int frame, int item) const {
    const std::uint16_t* table = tables + frame * haze_table_entries(grid);
    const auto air = [&](int entry) { return static_cast<float>(table[entry]) / kAirlightUnit; };
    const auto gain = [&](int entry) {
      return std::expm1(static_cast<float>(table[entry]) / kGainUnit);
    };
    HazePatches& result = results[frame];
    if (item == 0) {
      for (int plane = 0; plane < 3; ++plane)
        result.airlight[plane] = to_codes.apply(plane, air(0), air(1), air(2));
      result.airlight_level = to_level.apply(0, air(0), air(1), air(2));
    }
    const int cell = item / HazePatches::kPerCell;
    const int right = cell % grid.columns + 1 < grid.columns ? kHazeLevels : 0;
    const int down = cell / grid.columns + 1 < grid.rows ? grid.columns * kHazeLevels : 0;
    const auto bilinear = [&](int corner) {
      const float across = gain(corner + right) - gain(corner);
      return Bilinear{{gain(corner), across, gain(corner + down) - gain(corner),
                       gain(corner + down + right) - gain(corner + down) - across}};
    };
    const int corner = kAirlightEntries + cell * kHazeLevels + item % HazePatches::kPerCell;
    GainPatch patch{bilinear(corner), bilinear(corner + 1)};
    for (int k = 0; k < 4; ++k) patch.rise.term[k] -= patch.lower.term[k];
    result.patches[item] = patch;
  }
};

struct DehazePixels {
  static constexpr bool kInterpolatesChroma = false;

  /// A pixel that is darker than the veil, such as a propeller or a black bar, keeps this share of
  /// its luma instead of being crushed.
  static constexpr float kToe = 0.15F;

  CellGrid grid;
  float cells_per_column;  ///< of pixels
  float cells_per_row;
  FloatColorMap to_level;  ///< from code values
  float white[3];          ///< each plane's change from black to white
  const HazePatches* frames;

  template <int N>
  FRAMEPIPE_HD void apply(int frame, int y, int x, Pixels<N>& pixels) const {
    const HazePatches& haze = frames[frame];
    const auto levels = make_vec<float, N>(
        [&](int i) { return to_level.apply(0, pixels[0][i], pixels[1][i], pixels[2][i]); });
    const Vec<float, N> gains = gains_at(haze, y, x, levels);
    const float airlight[3] = {haze.airlight[0], haze.airlight[1], haze.airlight[2]};
    const float airlight_level = haze.airlight_level;
    FRAMEPIPE_UNROLL
    for (int i = 0; i < N; ++i) {
      const float below = airlight_level - levels[i];
      const float gain =
          least(gains[i], quotient((1 - kToe) * most(levels[i], 0), most(below, 1e-6F)));
      // Luma above the airlight's stays, so that no highlight clips.
      const float above = most(-below, 0);
      FRAMEPIPE_UNROLL_SHORT
      for (int plane = 0; plane < 3; ++plane)
        pixels[plane][i] += gain * (pixels[plane][i] - airlight[plane] - above * white[plane]);
    }
  }

 private:
  FRAMEPIPE_HD static Span cell_at(float pixel, float cells_per_pixel, int cells) {
    return span_at(
        least(most((pixel + 0.5F) * cells_per_pixel - 0.5F, 0), static_cast<float>(cells - 1)));
  }

  template <int N>
  FRAMEPIPE_HD Vec<float, N> gains_at(const HazePatches& haze, int y, int x,
                                      const Vec<float, N>& levels) const {
    constexpr float kJustBelowWhite = HazePatches::kPerCell * (1 - 0x1p-23F);
    const Span row = cell_at(static_cast<float>(y), cells_per_row, grid.rows);
    const GainPatch* patches =
        haze.patches + std::size_t{row.index} * grid.columns * HazePatches::kPerCell;
    Vec<unsigned, N> indices;
    Vec<float, N> across;
    Vec<float, N> up;
    FRAMEPIPE_UNROLL
    for (int i = 0; i < N; ++i) {
      const Span column =
          cell_at(static_cast<float>(x) + static_cast<float>(i), cells_per_column, grid.columns);
      const Span level = span_at(saturate(levels[i]) * kJustBelowWhite);
      indices[i] = column.index * HazePatches::kPerCell + level.index;
      across[i] = column.share;
      up[i] = level.share;
    }
    Vec<Bilinear, N> slices;
    FRAMEPIPE_UNROLL
    for (int i = 0; i < N; ++i) {
      const GainPatch patch = patches[indices[i]];
      FRAMEPIPE_UNROLL
      for (int k = 0; k < 4; ++k)
        slices[i].term[k] = patch.lower.term[k] + up[i] * patch.rise.term[k];
    }
    return make_vec<float, N>([&](int i) {
      const float* term = slices[i].term;
      return term[0] + across[i] * term[1] + row.share * (term[2] + across[i] * term[3]);
    });
  }
};

class Dehazer {
 public:
  Dehazer(const FrameFormat& format, double strength, double smooth_seconds, Device& device);

  std::size_t scratch_bytes(int frames) const;
  bool keeps_state() const { return smoother_.has_value(); }

  /// Call it in batch order.
  void run(Stream& stream, const Batch& input, const Batch& output, std::byte* scratch_memory);

 private:
  CellGrid grid_;
  float strength_;
  std::optional<TableSmoother> smoother_;
};

}  // namespace framepipe::kernels
