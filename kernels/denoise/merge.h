#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "kernels/common/atomic.h"
#include "kernels/common/crew.h"
#include "kernels/common/lanczos.h"
#include "kernels/common/lines.h"
#include "kernels/denoise/cells.h"
#include "kernels/motion/field.h"

/// The kernels that merge one plane of one frame with its neighbours, in the order that they run.
///
/// The noise is read from what is left between frames once they are aligned. That holds for noise
/// of any grain, where one frame's finest band is empty after compression.
namespace framepipe::kernels {

/// Tiles, by the logarithm of their mean squared difference from a neighbour.
struct ErrorHistogram {
  static constexpr int kBins = 256;
  static constexpr int kBinsPerOctave = 8;
  static constexpr int kLowestOctave = -4;

  std::uint32_t counts[kBins];

  FRAMEPIPE_HD static int bin_of(float error) {
    const float octaves = std::log2(most(error, 1e-9F)) - kLowestOctave;
    return std::clamp(static_cast<int>(octaves * kBinsPerOctave), 0, kBins - 1);
  }

  FRAMEPIPE_HD float count_below(Crew crew, int end = kBins) const {
    std::uint32_t count = 0;
    crew.share(end, [&](int bin) { count += counts[bin]; });
    return static_cast<float>(crew.sum(count));
  }

  /// 0 if it is empty.
  FRAMEPIPE_HD float quantile(Crew crew, float share) const {
    const float wanted = share * count_below(crew);
    if (wanted == 0) return 0;
    int bin = 0;
    for (int step = kBins / 2; step > 0; step /= 2)
      bin += count_below(crew, bin + step) <= wanted ? step : 0;
    const float within = (wanted - count_below(crew, bin)) / static_cast<float>(counts[bin]);
    return std::exp2((static_cast<float>(bin) + within) / kBinsPerOctave + kLowestOctave);
  }
};

/// What is gathered about one plane of one frame. It starts as zeros.
///
/// A codec wipes the noise off flat areas, and adds its own to texture. So tiles are also judged in
/// classes, each of which has four times the variance of the one before.
struct NoiseTally {
  static constexpr int kClasses = 16;

  ErrorHistogram all;
  ErrorHistogram textured;  ///< all that are not flat
  ErrorHistogram classes[kClasses];
  /// A sum over all tiles: by how much the frame's variance passes the neighbour's, in these units
  /// of the error. Noise adds alike to both, but detail that the neighbours lack does not.
  static constexpr int kSharpnessUnit = 256;
  int sharpness;
  /// 1 over the mean squared difference that noise alone makes, with the stage's strength.
  float error_scales[kClasses];
  float remaining_variance;  ///< of the noise that the merge leaves, likewise

  FRAMEPIPE_HD static int class_of(float variance) {
    const int octave = (bits_as<int>(most(variance, 0.25F)) >> 23) - 127;
    return std::min((octave + 2) / 2, kClasses - 1);
  }

  FRAMEPIPE_HD static float usual_variance(int tile_class) {
    return static_cast<float>(1 << 2 * tile_class) / 2;
  }
};

struct MergeTask {
  Plane own;
  Plane aligned;  ///< a frame for each neighbour
  Plane errors;   ///< likewise, with the mean squared difference of each cell
  Plane classes;  ///< a byte for each tile
  const bool* is_cut;
  NoiseTally* tally;
  int depth;

  FRAMEPIPE_HD int max_value() const { return (1 << depth) - 1; }

  /// Whether a class's tiles vary by less than one code value of 8 bits.
  FRAMEPIPE_HD bool is_flat(int tile_class) const { return tile_class <= depth - 8; }
};

/// Moves each tile of each neighbour onto the frame, and measures how the two differ.
template <typename Sample>
struct AlignTile : MergeTask {
  static constexpr int kMaxNeighbours = 16;
  static constexpr int kWidth = Line::kSize;
  static constexpr int kHeight = kCellSide;

  MotionField field;
  int first_pair;
  int shift_x;  ///< the plane's subsampling
  int shift_y;
  int tally_step;  ///< one tile in this many is counted, along each axis
  /// Resampling leaves an error of about this share of a texture's variance, which is not noise.
  float resampling_share;
  const LanczosTable* table;
  Plane neighbours[kMaxNeighbours];

  FRAMEPIPE_HD void operator()(int neighbour, int row, int column) const {
    if (is_cut[neighbour]) return;
    const int top = row * kHeight;
    const int left = column * kWidth;
    Line moved[kHeight];
    read_moved(neighbour, top, left, moved);

    using Own = Patch<Sample, kWidth, kHeight>;
    typename Own::Spare spare;
    const Own patch(own, top, left, spare);
    const float corner = patch.line(0)[0];
    Line squares;
    LineSum difference_sum, own_sum, own_squares, products;
    FRAMEPIPE_UNROLL_SHORT
    for (int y = 0; y < kHeight; ++y) {
      // Rows are padded, and `aligned` has whole tiles.
      const auto values = make_vec<float, kWidth>([&](int i) { return moved[y][i]; });
      store_vec(aligned.row<Sample>(neighbour, top + y), left, left + kWidth,
                make_vec<int, kWidth>([&](int i) { return to_code(values[i], max_value()); }));
      const Line samples = patch.line(y);
      const Line difference = moved[y] - samples;
      const Line relief = samples - corner;
      squares = squares + difference * difference;
      difference_sum.add(difference);
      products.add(relief * difference);
      own_sum.add(relief);
      own_squares.add(relief * relief);
    }

    const Vec<float, 2> cells = cell_means(squares);
    store_vec(errors.row<float>(neighbour, row), 2 * column, errors.width, cells);
    const float own_mean = own_sum.total() / (kWidth * kHeight);
    const float own_variance = own_squares.total() / (kWidth * kHeight) - own_mean * own_mean;
    const int tile_class = NoiseTally::class_of(own_variance);
    if (is_first_present(neighbour)) classes.row<std::uint8_t>(0, row)[column] = tile_class;
    if (row % tally_step != 0 || column % tally_step != 0) return;
    // A change of light is not noise, and a tile holds no more noise than its own variance.
    const float mean = difference_sum.total() / (kWidth * kHeight);
    const float error = most((cells[0] + cells[1]) / 2 - mean * mean, 1e-3F);
    const float covariance = products.total() / (kWidth * kHeight) - own_mean * mean;
    const float sharpness = least(most(-2 * covariance / error - 1, -4), 4);
    atomic_add(tally->sharpness, static_cast<int>(sharpness * NoiseTally::kSharpnessUnit));
    const int bin =
        ErrorHistogram::bin_of(least(error - resampling_share * own_variance, 4 * own_variance));
    atomic_add(tally->all.counts[bin], 1);
    if (!is_flat(tile_class)) atomic_add(tally->textured.counts[bin], 1);
    atomic_add(tally->classes[tile_class].counts[bin], 1);
  }

 private:
  FRAMEPIPE_HD bool is_first_present(int neighbour) const {
    while (neighbour > 0 && is_cut[neighbour - 1]) --neighbour;
    return neighbour == 0;
  }

  FRAMEPIPE_HD void read_moved(int neighbour, int top, int left, Line (&moved)[kHeight]) const {
    constexpr int kTaps = LanczosTable::kTaps;
    const Displacement vector = field.at_pixel(
        first_pair + neighbour, (top + kHeight / 2) << shift_y, (left + kWidth / 2) << shift_x);
    const LanczosTable::Taps x = table->at(vector.x / static_cast<float>(1 << shift_x));
    const LanczosTable::Taps y = table->at(vector.y / static_cast<float>(1 << shift_y));
    using Source = Patch<Sample, kWidth + kTaps - 1, kHeight + kTaps - 1>;
    typename Source::Spare spare;
    const Source patch(neighbours[neighbour], top + y.first, left + x.first, spare);
    FRAMEPIPE_UNROLL_SHORT
    for (int line = 0; line < kHeight + kTaps - 1; ++line) {
      Line filtered;
      FRAMEPIPE_UNROLL_SHORT
      for (int tap = 0; tap < kTaps; ++tap)
        filtered = filtered + patch.line(line, tap) * x.weights.tap[tap];
      FRAMEPIPE_UNROLL_SHORT
      for (int k = 0; k < kHeight; ++k) {
        if (line >= k && line - k < kTaps) moved[k] = moved[k] + filtered * y.weights.tap[line - k];
      }
    }
  }
};

/// An item for each class.
struct MeasureNoise : MergeTask {
  /// The tiles above this share may differ for any reason, such as water or leaves in the wind.
  static constexpr float kQuantile = 0.35F;
  /// A class may have more error than the whole frame by this share of its variance. A poor match
  /// has far more, so things that fill a class and cannot be followed do not pass for noise.
  static constexpr float kTextureShare = 0.06F;
  /// Bars and a clipped sky say nothing of the noise, and are left out unless less than this share
  /// of the picture would remain.
  static constexpr float kLeastTextured = 0.2F;
  /// The mean sharpness at which a frame's differences start to count as its own detail, and that
  /// at which they wholly do.
  static constexpr float kSharper = 0.4F;
  static constexpr float kSharpest = 0.9F;

  float sigma;  ///< below 0 if it is to be measured
  float strength;

  FRAMEPIPE_HD void operator()(Crew crew, int /*frame*/, int tile_class) const {
    const Errors noise =
        sigma >= 0 ? Errors{2 * sigma * sigma, 2 * sigma * sigma} : measure(crew, tile_class);
    tally->error_scales[tile_class] = 1 / most(strength * noise.in_class, 1e-9F);
    if (tile_class > 0) return;
    int merged = 1;
    for (int neighbour = 0; neighbour < aligned.frames; ++neighbour)
      merged += is_cut[neighbour] ? 0 : 1;
    tally->remaining_variance = strength * noise.whole / static_cast<float>(2 * merged);
  }

 private:
  /// The mean squared differences that noise alone makes.
  struct Errors {
    float whole;
    float in_class;
  };

  FRAMEPIPE_HD Errors measure(Crew crew, int tile_class) const {
    const float tiles = most(tally->all.count_below(crew), 1);
    const bool has_texture = tally->textured.count_below(crew) >= kLeastTextured * tiles;
    const float whole = (has_texture ? tally->textured : tally->all).quantile(crew, kQuantile);
    const float in_class = tally->classes[tile_class].quantile(crew, kQuantile);
    const float variance = NoiseTally::usual_variance(tile_class);
    const float excess = least(most(in_class - whole, 0), kTextureShare * variance);
    const float sharpness =
        static_cast<float>(tally->sharpness) / NoiseTally::kSharpnessUnit / tiles;
    const float share = smoothstep(kSharpest, kSharper, sharpness);
    return {share * whole,
            share * (has_texture && is_flat(tile_class) ? least(in_class, whole) : whole + excess)};
  }
};

/// The mean of a frame and its aligned neighbours. A neighbour's sample counts in full while both
/// its own squared difference and that around it are such as noise makes.
struct MergeFrames : MergeTask {
  static constexpr int kGpuWidth = 8;

  /// As multiples of the expected error: where a weight starts to fall, and where it is 0.
  static constexpr float kAreaTrusted = 2;
  static constexpr float kAreaRefused = 5;
  static constexpr float kSampleTrusted = 9;
  static constexpr float kSampleRefused = 20;

  Plane merged;

  template <int N>
  FRAMEPIPE_HD void run(int /*frame*/, int y, int x) const {
    const auto weight_at = [](float error, float trusted, float refused) {
      return saturate(refused / (refused - trusted) - error * (1 / (refused - trusted)));
    };
    const Vec<float, N> scales = error_scales_at<N>(y, x);
    const auto samples = Row(own, 0, y).load<float, N>(x);
    Vec<float, N> changes{};
    auto weights = make_vec<float, N>([](int) { return 1; });
    FRAMEPIPE_KEEP_LOOP
    for (int neighbour = 0; neighbour < aligned.frames; ++neighbour) {
      if (is_cut[neighbour]) continue;
      const Vec<float, N> around = between_cells<N>(errors, neighbour, y, x);
      auto differences = Row(aligned, neighbour, y).load<float, N>(x);
      add_scaled(differences, -1, samples);
      FRAMEPIPE_UNROLL
      for (int i = 0; i < N; ++i) {
        const float weight =
            weight_at(around[i] * scales[i], kAreaTrusted, kAreaRefused) *
            weight_at(differences[i] * differences[i] * scales[i], kSampleTrusted, kSampleRefused);
        changes[i] += weight * differences[i];
        weights[i] += weight;
      }
    }
    const auto means =
        make_vec<float, N>([&](int i) { return samples[i] + quotient(changes[i], weights[i]); });
    Row(merged, 0, y).store_rounded(x, means, max_value());
  }

 private:
  template <int N>
  FRAMEPIPE_HD Vec<float, N> error_scales_at(int y, int x) const {
    const auto* row = classes.row<std::uint8_t>(0, y / kCellSide);
    Vec<float, N> scales;
    FRAMEPIPE_UNROLL
    for (int tile = 0; tile < N / Line::kSize; ++tile) {
      // A frame with no neighbours has no classes, and no use for them.
      const int found = row[std::min(x / Line::kSize + tile, classes.width - 1)];
      const float scale = tally->error_scales[found % NoiseTally::kClasses];
      FRAMEPIPE_UNROLL_SHORT
      for (int i = 0; i < Line::kSize; ++i) scales[Line::kSize * tile + i] = scale;
    }
    return scales;
  }
};

}  // namespace framepipe::kernels
