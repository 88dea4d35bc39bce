#pragma once

#include <algorithm>

#include "core/device.h"
#include "kernels/common/lanczos.h"
#include "kernels/common/lines.h"
#include "kernels/stabilize/path.h"

namespace framepipe::kernels {

/// Fills a plane of one frame from another, through an affine map. Edges repeat.
template <typename Sample>
struct WarpPlane {
  static constexpr int kGpuWidth = 1;

  /// A coordinate in the source, with samples at whole positions, from a sample of the target.
  struct Coordinate {
    float per_column;
    float per_row;
    float origin;
  };

  Plane source;
  Plane target;
  Coordinate source_x;
  Coordinate source_y;
  const LanczosTable* table;
  int max_value;

  template <int N>
  FRAMEPIPE_HD void run(int /*frame*/, int y, int x) const {
    const float row_x = source_x.origin + source_x.per_row * static_cast<float>(y);
    const float row_y = source_y.origin + source_y.per_row * static_cast<float>(y);
    auto* row = target.row<Sample>(0, y);
    for (int column = x; column < std::min(x + N, target.width); ++column) {
      const auto steps = static_cast<float>(column);
      const float value = sample_at(table->at(row_x + source_x.per_column * steps),
                                    table->at(row_y + source_y.per_column * steps));
      row[column] = static_cast<Sample>(to_code(value, max_value));
    }
  }

 private:
  FRAMEPIPE_HD float sample_at(const LanczosTable::Taps& x, const LanczosTable::Taps& y) const {
    constexpr int kTaps = LanczosTable::kTaps;
    using Source = Patch<Sample, Line::kSize, kTaps>;
    typename Source::Spare spare;
    const Source patch(source, y.first, x.first, spare);
    Line columns;
    FRAMEPIPE_UNROLL_SHORT
    for (int tap = 0; tap < kTaps; ++tap) columns = columns + patch.line(tap) * y.weights.tap[tap];
    return (columns * Line(x.weights.tap)).sum<kTaps>();
  }
};

/// Makes the picture that a SteadyView shows, in one resampling.
class Warper {
 public:
  Warper(const FrameFormat& format, double zoom, Device& device);

  /// The batches have one frame each. The fields of an interlaced frame are kept apart.
  void run(Stream& stream, const Batch& input, const Batch& output, const SteadyView& view) const;

 private:
  FrameFormat format_;
  double zoom_;
  Buffer table_;
};

}  // namespace framepipe::kernels
