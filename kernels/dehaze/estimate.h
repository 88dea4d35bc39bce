#pragma once

#include <cmath>
#include <cstdint>

#include "kernels/common/crew.h"
#include "kernels/common/math.h"
#include "kernels/thumbnail/thumbnail.h"

/// Finds a frame's haze from its thumbnail. The model is `seen = (1 - veil) * clear + veil *
/// airlight`, on SDR signals, and the veil is read from how far the darkest colours are lifted.
///
/// The tasks run in the order of this file. Distances are in sixteenths of the frame's longer side.
/// The constants were chosen on photos of many kinds, clear and under hazes of random colour.
namespace framepipe::kernels {

/// The result is a bilateral grid: a gain for each cell and each of these levels of luma, from
/// black to white. Things that lie side by side but differ in brightness thus get their own gains.
inline constexpr int kHazeLevels = 13;

/// A frame's table has the airlight's R, G and B as signals, then the logarithms of the grid's
/// gains, cell by cell, so that a step looks alike at any gain. These are what a value of 1 is
/// stored as. Their ratio sets how much more closely the airlight is followed over time.
inline constexpr float kAirlightUnit = 49152;
inline constexpr float kGainUnit = 16384;
inline constexpr int kAirlightEntries = 3;

FRAMEPIPE_HD inline int haze_table_entries(const CellGrid& grid) {
  return kAirlightEntries + grid.cells() * kHazeLevels;
}

/// What the tasks hand to one another for one frame.
struct HazeWork {
  static constexpr int kBallsAcross = 21;
  static constexpr int kBalls = kBallsAcross * kBallsAcross;

  struct Cell {
    float weight;  ///< the share of its spots that are picture, and not bars
    Rgb mean;
    Rgb darkest;
    float brightest;  ///< in luma
    float contrast;   ///< from the dimmest spot to that
  };

  Cell cells[CellGrid::kMaxCells];
  Rgb airlight;
  float darks[CellGrid::kMaxCells];
  float balls[kBalls];
  float envelope[CellGrid::kMaxCells];
  float veil[CellGrid::kMaxCells];
  float even_veil;  ///< the least of them, which lies over the whole frame
  WeightedMean textures[CellGrid::kMaxCells][kHazeLevels];
  float veils[CellGrid::kMaxCells][kHazeLevels];
};

struct HazeTask {
  CellGrid grid;
  const Thumbnail* thumbnails;
  HazeWork* works;

  struct Point {
    float x;
    float y;
  };

  FRAMEPIPE_HD Point place_of(int cell) const {
    const int row = cell / grid.columns;
    return {static_cast<float>(cell % grid.columns) * grid.spacing,
            static_cast<float>(row) * grid.spacing};
  }

  /// Calls `body(cell, squared distance from point)`.
  template <typename Body>
  FRAMEPIPE_HD void for_each_cell(Point point, const Body& body) const {
    for (int row = 0; row < grid.rows; ++row) {
      const float dy = static_cast<float>(row) * grid.spacing - point.y;
      for (int column = 0; column < grid.columns; ++column) {
        const float dx = static_cast<float>(column) * grid.spacing - point.x;
        body(row * grid.columns + column, dx * dx + dy * dy);
      }
    }
  }
};

struct SummarizeCell : HazeTask {
  FRAMEPIPE_HD void operator()(Crew crew, int frame, int index) const {
    HazeWork::Cell cell{.darkest = {{1, 1, 1}}};
    float dimmest = 1;
    thumbnails[frame].share_spots(crew, grid, index, [&](const Spot& spot, float /*roughness*/) {
      cell.weight += 1;
      dimmest = least(dimmest, spot.luma);
      cell.brightest = most(cell.brightest, spot.luma);
      FRAMEPIPE_UNROLL_SHORT
      for (int c = 0; c < 3; ++c) {
        cell.mean[c] += spot.mean[c];
        cell.darkest[c] = least(cell.darkest[c], spot.darkest[c]);
      }
    });
    cell.weight = crew.sum(cell.weight);
    for (int c = 0; c < 3; ++c) {
      cell.mean[c] = crew.sum(cell.mean[c]) / most(cell.weight, 1);
      cell.darkest[c] = crew.least(cell.darkest[c]);
    }
    cell.brightest = crew.most(cell.brightest);
    cell.contrast = most(cell.brightest - crew.least(dimmest), 0);
    cell.weight /= CellGrid::kSpots * CellGrid::kSpots;
    works[frame].cells[index] = cell;
  }
};

/// The airlight is as bright as the brightest parts of the picture. Its colour is a vote between
/// theirs, that of the veil over the deepest shadows, and white.
struct FindAirlight : HazeTask {
  /// With no sky in view the brightest part is mere ground, and too dim an airlight would overdo
  /// the contrast.
  static constexpr float kDimmest = 0.75F;
  static constexpr float kSpotShare = 0.4F;  ///< of the brightest spots, against the cells' means
  static constexpr float kBrightVote = 1.2F;
  static constexpr float kShadowVote = 0.5F;
  static constexpr float kWhiteVote = 0.2F;
  static constexpr float kTellingShadow = 0.15F;  ///< a shadow this light gets half of its vote
  /// Air is pale, so a colour this far from grey is the ground's own, and has no vote.
  static constexpr float kMaxCast = 0.18F;
  static constexpr float kSharpness = 30;  ///< of the soft maxima and minima

  FRAMEPIPE_HD void operator()(Crew crew, int frame, int /*item*/) const {
    HazeWork& work = works[frame];
    WeightedMean bright[3];
    WeightedMean shadow[3];
    WeightedMean spot;
    crew.share(grid.cells(), [&](int index) {
      const HazeWork::Cell cell = work.cells[index];
      const float weight = cell.weight * std::exp(kSharpness * cell.mean.luma());
      spot.add(cell.brightest, cell.weight * std::exp(kSharpness * cell.brightest));
      FRAMEPIPE_UNROLL_SHORT
      for (int c = 0; c < 3; ++c) {
        bright[c].add(cell.mean[c], weight);
        shadow[c].add(cell.darkest[c], cell.weight * std::exp(kSharpness * (1 - cell.darkest[c])));
      }
    });
    Rgb high{};
    Rgb low{};
    FRAMEPIPE_UNROLL_SHORT
    for (int c = 0; c < 3; ++c) {
      high[c] = crew.sum(bright[c]).get();
      low[c] = crew.sum(shadow[c]).get();
    }
    const float lift = low.luma() * low.luma();
    WeightedMean casts[3];
    vote(casts, {{1, 1, 1}}, kWhiteVote);
    vote(casts, high, kBrightVote);
    vote(casts, low, kShadowVote * lift / (lift + kTellingShadow * kTellingShadow));
    const float luma =
        most(high.luma() + kSpotShare * (crew.sum(spot).get() - high.luma()), kDimmest);
    for (int c = 0; c < 3; ++c) work.airlight[c] = luma * (1 + casts[c].get());
  }

 private:
  FRAMEPIPE_HD static void vote(WeightedMean (&casts)[3], Rgb color, float weight) {
    const float luma = most(color.luma(), 0.01F);
    float squares = 0;
    for (float& channel : color.channel) {
      channel = channel / luma - 1;
      squares += channel * channel;
    }
    for (int c = 0; c < 3; ++c) casts[c].add(color[c], weight * bell(squares, kMaxCast));
  }
};

/// A cell's dark channel: its least share of the airlight. A few cells that are far darker than all
/// the others hold something in front of the haze, such as a caption or a propeller, and are put
/// out of the way.
struct FindDark : HazeTask {
  /// Other cells that are up to this much lighter count as company, and less so up to twice that.
  static constexpr float kMargin = 0.08F;
  /// A cell with up to this share of the picture for company is ignored; with twice that it counts.
  static constexpr float kLonely = 0.04F;

  FRAMEPIPE_HD void operator()(Crew crew, int frame, int cell) const {
    HazeWork& work = works[frame];
    const Rgb scale{{1 / work.airlight[0], 1 / work.airlight[1], 1 / work.airlight[2]}};
    const auto dark_of = [&](int index) {
      const Rgb& darkest = work.cells[index].darkest;
      return Rgb{{darkest[0] * scale[0], darkest[1] * scale[1], darkest[2] * scale[2]}}.floor();
    };
    const float dark = dark_of(cell);
    WeightedMean company;
    crew.share(grid.cells(), [&](int other) {
      company.add(smoothstep(2 * kMargin, kMargin, dark_of(other) - dark),
                  work.cells[other].weight);
    });
    work.darks[cell] = dark + smoothstep(2 * kLonely, kLonely, crew.sum(company).get()) / 2;
  }
};

/// Not every cell has a shadow, so the veil is the lower envelope of the cells' dark channels: the
/// surface that a wide ball traces from below. Unlike a wide minimum, that keeps a slope's height.
struct BallTask : HazeTask {
  static constexpr float kCurvature = 0.0015F;

  /// The balls reach far beyond the frame, so that they can touch a slope at its edge.
  FRAMEPIPE_HD static Point centre_of(int ball) {
    const int row = ball / HazeWork::kBallsAcross;
    return {static_cast<float>(2 * (ball % HazeWork::kBallsAcross) - 12),
            static_cast<float>(2 * row - 12)};
  }
};

struct RaiseBall : BallTask {
  FRAMEPIPE_HD void operator()(int frame, int ball) const {
    HazeWork& work = works[frame];
    float top = HUGE_VALF;
    for_each_cell(centre_of(ball), [&](int cell, float squared_distance) {
      top = least(top, work.darks[cell] + kCurvature * squared_distance);
    });
    work.balls[ball] = top;
  }
};

struct TraceEnvelope : BallTask {
  static constexpr float kClearDark = 0.07F;  ///< the dark channel of clear footage

  FRAMEPIPE_HD void operator()(Crew crew, int frame, int cell) const {
    HazeWork& work = works[frame];
    const Point place = place_of(cell);
    float height = 0;
    crew.share(HazeWork::kBalls, [&](int ball) {
      const float dx = centre_of(ball).x - place.x;
      const float dy = centre_of(ball).y - place.y;
      height = most(height, work.balls[ball] - kCurvature * (dx * dx + dy * dy));
    });
    work.envelope[cell] = least(most(crew.most(height) - kClearDark, 0) / (1 - kClearDark), 0.9F);
  }
};

/// Water and bare ground have no shadows, and so look veiled. What gives them away is that hardly
/// any contrast would be left of them. A veil that is faint or all but opaque stays too:
/// the first is clear footage, and the second is snow or cloud.
struct JudgeVeil : HazeTask {
  static constexpr float kRadius = 5.7F;
  /// A cell's mean contrast, once restored and as a share of the airlight, that earns no trust, and
  /// that which earns all of it.
  static constexpr float kFlat = 0.16F;
  static constexpr float kVivid = 0.26F;
  static constexpr float kFaint = 0.2F;
  static constexpr float kThickest = 0.65F;
  static constexpr float kOpaque = 0.8F;

  FRAMEPIPE_HD void operator()(Crew crew, int frame, int cell) const {
    HazeWork& work = works[frame];
    const float scale = 1 / work.airlight.luma();
    float even = 1;
    WeightedMean whole;
    WeightedMean nearby;
    const Point place = place_of(cell);
    crew.share(grid.cells(), [&](int other) {
      const float dx = place_of(other).x - place.x;
      const float dy = place_of(other).y - place.y;
      const float weight = work.cells[other].weight;
      const float contrast = work.cells[other].contrast * scale;
      even = least(even, work.envelope[other]);
      whole.add(contrast, weight);
      nearby.add(quotient(contrast, 1 - work.envelope[other]),
                 weight * bell(dx * dx + dy * dy, kRadius));
    });
    even = crew.least(even);
    even *= smoothstep(kFlat, kVivid, crew.sum(whole).get() / (1 - even));
    const float trust = smoothstep(kFlat, kVivid, crew.sum(nearby).get());
    work.veil[cell] = worth_removing(even + trust * (work.envelope[cell] - even));
    if (cell == 0) work.even_veil = worth_removing(even);
  }

 private:
  FRAMEPIPE_HD static float worth_removing(float veil) {
    return least(veil, kThickest) * smoothstep(0, kFaint, veil) *
           smoothstep(kOpaque, kThickest, veil);
  }
};

/// How much texture a cell has at each level, from 0 to 1 for each spot.
struct GatherTexture : HazeTask {
  static constexpr float kNoise = 0.0035F;  ///< roughness up to this is no texture
  static constexpr float kRoughnessSpan = 0.014F;
  static constexpr float kLevelRadius = 3;

  FRAMEPIPE_HD void operator()(Crew crew, int frame, int cell) const {
    HazeWork& work = works[frame];
    const float gain = 1 / (1 - work.even_veil);
    WeightedMean textures[kHazeLevels];
    thumbnails[frame].share_spots(crew, grid, cell, [&](const Spot& spot, float roughness) {
      const float texture = saturate((roughness * gain - kNoise) * (1 / kRoughnessSpan));
      FRAMEPIPE_UNROLL
      for (int level = 0; level < kHazeLevels; ++level) {
        const float distance = spot.level * (kHazeLevels - 1) - static_cast<float>(level);
        textures[level].add(texture, bell(distance * distance, kLevelRadius) /
                                         (CellGrid::kSpots * CellGrid::kSpots));
      }
    });
    FRAMEPIPE_UNROLL
    for (int level = 0; level < kHazeLevels; ++level)
      work.textures[cell][level] = crew.sum(textures[level]);
  }
};

/// The veil of each cell and level. Where things of that brightness are smooth, as sky, cloud, snow
/// and calm water are, there is nothing to restore, and a gain would only bring out noise and
/// bands. The even veil is surer than what lies on top of it, so less texture earns its removal.
struct SpreadVeil : HazeTask {
  static constexpr float kTextureRadius = 7;
  static constexpr float kVeilRadius = 2.3F;
  static constexpr float kEvenTexture = 0.09F;
  static constexpr float kLocalTexture = 0.15F;
  static constexpr float kTextureSpan = 0.2F;
  /// A level that nothing has takes the cell's own values, with this weight.
  static constexpr float kCellWeight = 0.02F;

  FRAMEPIPE_HD void operator()(int frame, int item) const {
    HazeWork& work = works[frame];
    const int cell = item / kHazeLevels;
    const int level = item % kHazeLevels;
    WeightedMean own;
    for (const WeightedMean& at_level : work.textures[cell]) own.merge(at_level, 1);
    WeightedMean texture;
    WeightedMean veil;
    float area = 0;
    for_each_cell(place_of(cell), [&](int other, float squared_distance) {
      const WeightedMean found = work.textures[other][level];
      const float nearness = bell(squared_distance, kTextureRadius);
      area += nearness;
      texture.merge(found, nearness);
      veil.add(work.veil[other],
               bell(squared_distance, kVeilRadius) * (found.weight + kCellWeight));
    });
    texture.add(own.get(), kCellWeight * area);

    const float even = least(work.even_veil, veil.get());
    work.veils[cell][level] =
        even * smoothstep(kEvenTexture, kEvenTexture + kTextureSpan, texture.get()) +
        (veil.get() - even) *
            smoothstep(kLocalTexture, kLocalTexture + kTextureSpan, texture.get());
  }
};

/// Turns a cell's veils into gains on the frame's own signals.
struct WriteGains : HazeTask {
  static constexpr float kMaxVeil = 0.75F;
  static constexpr float kLeastSlope = 0.7F;

  SdrView view;
  float strength;
  std::uint16_t* tables;

  FRAMEPIPE_HD void operator()(int frame, int cell) const {
    const HazeWork& work = works[frame];
    std::uint16_t* table = tables + frame * haze_table_entries(grid);
    if (cell == 0) {
      const Rgb signals = view.from_sdr(work.airlight);
      for (int c = 0; c < 3; ++c) table[c] = entry_of(signals[c] * kAirlightUnit);
    }
    const float sdr_airlight = work.airlight.luma();
    const float airlight = view.from_sdr(sdr_airlight);
    float gain_above = 1;
    for (int level = kHazeLevels - 1; level >= 0; --level) {
      const float signal = static_cast<float>(level) / (kHazeLevels - 1);
      const float sdr = view.to_sdr(signal);
      float gain = 1 / (1 - least(strength * work.veils[cell][level], kMaxVeil));
      const float steps = (airlight - signal) * (kHazeLevels - 1);
      if (steps > 0.1F) {
        const float clear = view.from_sdr(sdr_airlight + gain * (sdr - sdr_airlight));
        gain = (airlight - clear) / (airlight - signal);
      }
      // A clipped highlight has no colour to restore.
      gain = 1 + (gain - 1) * smoothstep(1, 0.9F, sdr);
      // A gain that rose faster with luma would flatten or reverse the tones in between.
      if (steps > 0) gain = most(gain, (kLeastSlope + steps * gain_above) / (1 + steps));
      table[kAirlightEntries + cell * kHazeLevels + level] = entry_of(std::log(gain) * kGainUnit);
      gain_above = gain;
    }
  }

 private:
  FRAMEPIPE_HD static std::uint16_t entry_of(float value) {
    return static_cast<std::uint16_t>(to_code(value, UINT16_MAX));
  }
};

}  // namespace framepipe::kernels
