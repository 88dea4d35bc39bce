#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "core/batch.h"
#include "core/stream.h"
#include "kernels/common/crew.h"
#include "kernels/common/math.h"
#include "kernels/common/vec.h"
#include "kernels/convert/light.h"

/// A frame at a small size that does not depend on its own, for the stages that judge a whole
/// picture. It has up to 16x16 square cells, each of 8x8 spots.
namespace framepipe::kernels {

struct Rgb {
  float channel[3];

  FRAMEPIPE_HD float& operator[](int c) { return channel[c]; }
  FRAMEPIPE_HD float operator[](int c) const { return channel[c]; }
  FRAMEPIPE_HD float luma() const { return bt709_luma(channel[0], channel[1], channel[2]); }
  FRAMEPIPE_HD float floor() const { return least(channel[0], least(channel[1], channel[2])); }
  FRAMEPIPE_HD float peak() const { return most(channel[0], most(channel[1], channel[2])); }
};

/// Between a frame's signals and those that SDR BT.709 would have for the same light, which pass 1
/// above reference white. Stages judge a picture by the latter, so that one set of thresholds
/// serves HDR and linear frames too. Other frames are judged as they are.
struct SdrView {
  Transfer transfer;
  bool converts = false;
  float gamma = kDisplayGamma;  ///< from an SDR signal to the transfer's light
  FloatColorMap to_bt709;
  FloatColorMap from_bt709;

  explicit SdrView(const ColorTags& tags);

  /// For a grey.
  FRAMEPIPE_HD float to_sdr(float signal) const {
    return converts ? std::pow(transfer.to_light(signal), 1 / gamma) : signal;
  }

  FRAMEPIPE_HD float from_sdr(float sdr) const {
    return converts ? transfer.to_signal(std::pow(most(sdr, 0), gamma)) : sdr;
  }

  FRAMEPIPE_HD Rgb to_sdr(Rgb color) const {
    if (!converts) return color;
    for (float& value : color.channel) value = transfer.to_light(value);
    color = mixed(to_bt709, color);
    for (float& value : color.channel) value = std::pow(value, 1 / gamma);
    return color;
  }

  FRAMEPIPE_HD Rgb from_sdr(Rgb color) const {
    if (!converts) return color;
    for (float& value : color.channel) value = std::pow(value, gamma);
    color = mixed(from_bt709, color);
    for (float& value : color.channel) value = transfer.to_signal(value);
    return color;
  }

 private:
  FRAMEPIPE_HD static Rgb mixed(const FloatColorMap& map, Rgb light) {
    const auto row = [&](int c) { return most(map.apply(c, light[0], light[1], light[2]), 0); };
    return {{row(0), row(1), row(2)}};
  }
};

/// Four samples of the frame, each the mean of up to 4x4 pixels, as SDR signals of 0 to 1.
struct alignas(16) Spot {
  Rgb mean;
  float luma;
  Rgb darkest;  ///< each channel's least
  float level;  ///< the frame's own luma signal, in its own transfer
};

struct CellGrid {
  static constexpr int kMaxSide = 16;
  static constexpr int kMaxCells = kMaxSide * kMaxSide;
  static constexpr int kSpots = 8;  ///< along a cell's side

  int columns = 1;
  int rows = 1;
  /// From cell to cell, in sixteenths of the frame's longer side. It is 1 unless the frame is tiny.
  float spacing = 1;

  explicit CellGrid(const FrameFormat& format);

  FRAMEPIPE_HD int cells() const { return columns * rows; }
  FRAMEPIPE_HD int spots_across() const { return columns * kSpots; }
  FRAMEPIPE_HD int spots_down() const { return rows * kSpots; }
};

struct Thumbnail {
  static constexpr int kMaxSide = CellGrid::kMaxSide * CellGrid::kSpots;

  Spot spots[kMaxSide][kMaxSide];
  /// Whether a column or a row is black from end to end, as the bars around a picture are.
  bool is_black_column[kMaxSide];
  bool is_black_row[kMaxSide];

  /// Calls `body(spot, roughness)` for those of a cell's spots that neither lie on a bar nor touch
  /// one. Roughness is the lesser of luma's two second differences, halved: texture has some, but
  /// a gradient or a level horizon has none.
  template <typename Body>
  FRAMEPIPE_HD void share_spots(Crew crew, const CellGrid& grid, int cell, const Body& body) const {
    crew.share(CellGrid::kSpots * CellGrid::kSpots, [&](int i) {
      const int x = cell % grid.columns * CellGrid::kSpots + i % CellGrid::kSpots;
      const int y = cell / grid.columns * CellGrid::kSpots + i / CellGrid::kSpots;
      const int above = std::abs(y - 1);
      const int below = y + 1 < grid.spots_down() ? y + 1 : y - 1;
      const int before = std::abs(x - 1);
      const int after = x + 1 < grid.spots_across() ? x + 1 : x - 1;
      if (is_black_row[above] || is_black_row[y] || is_black_row[below] ||
          is_black_column[before] || is_black_column[x] || is_black_column[after])
        return;
      const Spot spot = spots[y][x];
      const float across = (spots[y][before].luma + spots[y][after].luma) / 2 - spot.luma;
      const float down = (spots[above][x].luma + spots[below][x].luma) / 2 - spot.luma;
      body(spot, least(std::abs(across), std::abs(down)));
    });
  }
};

struct SampleSpot {
  static constexpr int kMaxSampleSide = 4;

  CellGrid grid;
  int planes = 3;
  int shift_x = 0;  ///< of the second and third planes
  int shift_y = 0;
  FloatColorMap to_rgb;
  FloatColorMap to_level;  ///< only its first row is used
  SdrView view;
  Thumbnail* thumbnails = nullptr;
  Plane sources[3];

  FRAMEPIPE_HD void operator()(int frame, int item) const {
    const int x = item % grid.spots_across();
    const int y = item / grid.spots_across();
    Spot spot{.darkest = {{1, 1, 1}}};
    FRAMEPIPE_KEEP_LOOP
    for (int sample = 0; sample < 4; ++sample) {
      const Range columns = pixels_of(2 * x + sample % 2, grid.spots_across(), sources[0].width);
      const Range rows = pixels_of(2 * y + sample / 2, grid.spots_down(), sources[0].height);
      float codes[3] = {mean_of(sources[0], frame, columns, rows)};
      if (planes == 3) {
        codes[1] = mean_of(sources[1], frame, columns.shifted(shift_x), rows.shifted(shift_y));
        codes[2] = mean_of(sources[2], frame, columns.shifted(shift_x), rows.shifted(shift_y));
      }
      spot.level += saturate(to_level.apply(0, codes[0], codes[1], codes[2])) / 4;
      const auto signal = [&](int c) {
        return saturate(to_rgb.apply(c, codes[0], codes[1], codes[2]));
      };
      const Rgb color = view.to_sdr(Rgb{{signal(0), signal(1), signal(2)}});
      FRAMEPIPE_UNROLL_SHORT
      for (int c = 0; c < 3; ++c) {
        spot.mean[c] += least(color[c], 1) / 4;
        spot.darkest[c] = least(spot.darkest[c], color[c]);
      }
    }
    spot.luma = spot.mean.luma();
    thumbnails[frame].spots[y][x] = spot;
  }

 private:
  struct Range {
    int first;
    int last;

    FRAMEPIPE_HD Range shifted(int shift) const { return {first >> shift, last >> shift}; }
  };

  FRAMEPIPE_HD static Range pixels_of(int sample, int spots, int size) {
    const int first = sample * size / (2 * spots);
    const int count = (sample + 1) * size / (2 * spots) - first;
    return {first, first + std::clamp(count, 1, int{kMaxSampleSide}) - 1};
  }

  FRAMEPIPE_HD static float mean_of(const Plane& plane, int frame, Range columns, Range rows) {
    int sum = 0;
    for (int y = rows.first; y <= rows.last; ++y) {
      const Row row(plane, frame, y);
      FRAMEPIPE_UNROLL_SHORT
      for (int i = 0; i < kMaxSampleSide; ++i)
        sum += columns.first + i <= columns.last ? row.sample(columns.first + i) : 0;
    }
    const int count = (columns.last - columns.first + 1) * (rows.last - rows.first + 1);
    return static_cast<float>(sum) / static_cast<float>(count);
  }
};

/// An item for each column, then for each row.
struct FindBars {
  static constexpr float kBlack = 0.08F;  ///< an analogue feed's bars are not quite black

  CellGrid grid;
  Thumbnail* thumbnails;

  FRAMEPIPE_HD void operator()(Crew crew, int frame, int item) const {
    Thumbnail& thumbnail = thumbnails[frame];
    const int row = item - grid.spots_across();
    float brightest = 0;
    crew.share(row < 0 ? grid.spots_down() : grid.spots_across(), [&](int i) {
      brightest =
          most(brightest, (row < 0 ? thumbnail.spots[i][item] : thumbnail.spots[row][i]).luma);
    });
    (row < 0 ? thumbnail.is_black_column[item] : thumbnail.is_black_row[row]) =
        crew.most(brightest) < kBlack;
  }
};

/// Queues the making of a thumbnail for each frame.
void make_thumbnails(Stream& stream, const Batch& input, Thumbnail* thumbnails);

}  // namespace framepipe::kernels
