#pragma once

#include <algorithm>

#include "kernels/common/lines.h"
#include "kernels/denoise/cells.h"

/// Takes on the noise that a merge leaves, which is little and fine. A plane is split into a blur
/// of 3x3 and three bands of detail, and each band keeps the share of its local energy that is not
/// noise. That does better here than one threshold for a whole wavelet band.
namespace framepipe::kernels {

/// High across, high down, and high both ways.
inline constexpr int kWienerBands = 3;

struct WienerTask {
  Plane source;
  Plane gains;  ///< a frame for each band, with a value for each cell
};

/// A tile is two cells side by side.
template <typename Sample>
struct FindBandGains : WienerTask {
  /// What each band holds of white noise's variance.
  static constexpr float kBandShare = 9.0F / 64;
  /// Stored noise is partly the same from frame to frame, so more is left than was measured.
  static constexpr float kUnseenNoise = 1.9F;

  const float* noise_variance;

  FRAMEPIPE_HD void operator()(int /*frame*/, int row, int column) const {
    using Source = Patch<Sample, Line::kSize + 2, kCellSide + 2>;
    typename Source::Spare spare;
    const Source patch(source, row * kCellSide - 1, column * Line::kSize - 1, spare);
    Line low[3];
    Line high[3];
    Line energies[kWienerBands];
    FRAMEPIPE_UNROLL_SHORT
    for (int y = 0; y < kCellSide + 2; ++y) {
      const Line middle = patch.line(y, 1);
      high[y % 3] = detail_of(patch.line(y, 0), middle, patch.line(y, 2));
      low[y % 3] = middle - high[y % 3];
      if (y < 2) continue;
      const Line both = detail_of(high[(y - 2) % 3], high[(y - 1) % 3], high[y % 3]);
      const Line down = detail_of(low[(y - 2) % 3], low[(y - 1) % 3], low[y % 3]);
      const Line across = high[(y - 1) % 3] - both;
      energies[0] = energies[0] + across * across;
      energies[1] = energies[1] + down * down;
      energies[2] = energies[2] + both * both;
    }
    const float noise = kUnseenNoise * kBandShare * *noise_variance;
    FRAMEPIPE_UNROLL_SHORT
    for (int band = 0; band < kWienerBands; ++band) {
      const Vec<float, 2> means = cell_means(energies[band]);
      store_vec(
          gains.row<float>(band, row), 2 * column, gains.width,
          make_vec<float, 2>([&](int i) { return most(1 - noise / most(means[i], 1e-9F), 0); }));
    }
  }

 private:
  FRAMEPIPE_HD static Line detail_of(const Line& before, const Line& middle, const Line& after) {
    return (middle + middle - before - after) * 0.25F;
  }
};

struct ApplyBandGains : WienerTask {
  static constexpr int kGpuWidth = 8;

  Plane target;
  int max_value;

  template <int N>
  FRAMEPIPE_HD void run(int /*frame*/, int y, int x) const {
    Vec<float, N> middle{};
    Vec<float, N> bands[kWienerBands] = {};
    FRAMEPIPE_UNROLL
    for (int line = -1; line <= 1; ++line) {
      const Row row(source, 0, std::clamp(y + line, 0, source.height - 1));
      const auto samples = row.load<float, N>(x);
      float wide[N + 2];
      wide[0] = static_cast<float>(row.sample(std::max(x - 1, 0)));
      FRAMEPIPE_UNROLL
      for (int i = 0; i < N; ++i) wide[i + 1] = samples[i];
      wide[N + 1] = static_cast<float>(row.sample(std::min(x + N, source.width - 1)));
      const float blurring = line == 0 ? 0.5F : 0.25F;
      const float detailing = line == 0 ? 0.5F : -0.25F;
      FRAMEPIPE_UNROLL
      for (int i = 0; i < N; ++i) {
        const float high = 0.5F * samples[i] - 0.25F * (wide[i] + wide[i + 2]);
        bands[0][i] += blurring * high;
        bands[1][i] += detailing * (samples[i] - high);
        bands[2][i] += detailing * high;
      }
      if (line == 0) middle = samples;
    }
    FRAMEPIPE_UNROLL
    for (int band = 0; band < kWienerBands; ++band) {
      const Vec<float, N> kept = between_cells<N>(gains, band, y, x);
      FRAMEPIPE_UNROLL
      for (int i = 0; i < N; ++i) middle[i] -= (1 - kept[i]) * bands[band][i];
    }
    Row(target, 0, y).store_rounded(x, middle, max_value);
  }
};

}  // namespace framepipe::kernels
