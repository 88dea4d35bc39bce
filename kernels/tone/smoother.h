#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "core/device.h"
#include "kernels/common/crew.h"
#include "kernels/common/vec.h"

namespace framepipe::kernels {

/// A frame as a coarse grid of cells, which a moving camera changes little from frame to frame.
struct Sketch {
  static constexpr int kSide = 16;
  static constexpr int kCells = kSide * kSide;

  float mean[kCells];
  float deviation[kCells];

  /// The deviation of the whole frame.
  FRAMEPIPE_HD float contrast(Crew crew) const {
    float sum = 0;
    float squares = 0;
    crew.share(kCells, [&](int cell) {
      const float level = mean[cell] - mean[0];  // so that the squares do not swamp the result
      sum += level;
      squares += level * level + deviation[cell] * deviation[cell];
    });
    sum = crew.sum(sum);
    return std::sqrt(std::max(crew.sum(squares) / kCells - (sum / kCells) * (sum / kCells), 0.0F));
  }
};

struct SketchCell {
  static constexpr int kSamples = 16;  ///< along each side of a cell

  Plane luma;
  Sketch* sketches;

  FRAMEPIPE_HD void operator()(Crew crew, int frame, int cell) const {
    const auto position = [](int cell_index, int sample, int size) {
      return (2 * (cell_index * kSamples + sample) + 1) * size / (2 * Sketch::kSide * kSamples);
    };
    std::int64_t sum = 0;
    std::int64_t squares = 0;
    constexpr int kCount = kSamples * kSamples;
    crew.share(kCount, [&](int i) {
      const Row row(luma, frame, position(cell / Sketch::kSide, i / kSamples, luma.height));
      const std::int64_t value =
          row.sample(position(cell % Sketch::kSide, i % kSamples, luma.width));
      sum += value;
      squares += value * value;
    });
    sum = crew.sum(sum);
    squares = crew.sum(squares);
    sketches[frame].mean[cell] = static_cast<float>(sum) / kCount;
    sketches[frame].deviation[cell] =
        std::sqrt(static_cast<float>(squares * kCount - sum * sum)) / kCount;
  }
};

/// Detects scene cuts. A scene goes on if enough cells match the frame before, once a small change
/// of exposure is allowed for. Each cell's own change is tried as that change, so an object that
/// comes into view spoils only the cells that it covers. So is each shift of a few cells, for a
/// fast turn. There is an item for each of those trials.
struct MatchScene {
  static constexpr float kMaxExposureStep = 0.08F;  ///< of the nominal range
  static constexpr float kNoiseTolerance = 0.015F;  ///< likewise
  static constexpr float kMotionTolerance = 0.3F;   ///< of the frame's contrast
  static constexpr int kEnoughCells = Sketch::kCells * 2 / 5;
  static constexpr int kMaxShift = 3;
  static constexpr int kShiftsAcross = 2 * kMaxShift + 1;
  static constexpr int kTrials = Sketch::kCells + kShiftsAcross * kShiftsAcross;

  const Sketch* sketches;  ///< of the frame before the batch, then of the batch's frames
  float range;
  int* scene_goes_on;  ///< for each frame; starts as 0

  FRAMEPIPE_HD void operator()(Crew crew, int frame, int trial) const {
    const Sketch& before = sketches[frame];
    const Sketch& now = sketches[frame + 1];
    const int shift = trial - Sketch::kCells;
    const float step = shift < 0 ? now.mean[trial] - before.mean[trial] : 0;
    const int dx = shift < 0 ? 0 : shift % kShiftsAcross - kMaxShift;
    const int dy = shift < 0 ? 0 : shift / kShiftsAcross - kMaxShift;
    if (std::abs(step) > kMaxExposureStep * range) return;
    const float contrast = std::min(before.contrast(crew), now.contrast(crew));
    const float tolerance = std::max(kNoiseTolerance * range, kMotionTolerance * contrast);
    int alike = 0;
    crew.share(Sketch::kCells, [&](int cell) {
      const int x = cell % Sketch::kSide - dx;
      const int y = cell / Sketch::kSide - dy;
      if (std::min(x, y) < 0 || std::max(x, y) >= Sketch::kSide) return;
      const int source = y * Sketch::kSide + x;
      const float change = std::abs(now.mean[cell] - before.mean[source] - step) +
                           std::abs(now.deviation[cell] - before.deviation[source]);
      alike += change <= tolerance ? 1 : 0;
    });
    if (crew.sum(alike) >= kEnoughCells) scene_goes_on[frame] = 1;
  }
};

/// Takes one table entry through a few frames in order, and leaves each frame's smoothed value in
/// place of its own.
struct SmoothEntry {
  static constexpr int kMaxFrames = 64;

  struct State {
    double value;  ///< unrounded, or a slow approach would never start
    double pace;
  };

  State* states;
  std::uint16_t* tables;
  const int* scene_goes_on;
  int entries;
  int frames;
  float slack;
  double shares[kMaxFrames];  ///< how far to move toward each frame's own table

  FRAMEPIPE_HD void operator()(int /*frame*/, int entry) const {
    State state = states[entry];
    for (int frame = 0; frame < frames; ++frame) {
      std::uint16_t& own = tables[frame * entries + entry];
      const double gap = own - state.value;
      // A pace dies away more slowly than its gap, so that an entry that has set off also arrives.
      const double pace =
          std::max<double>(pace_for(static_cast<float>(gap)), state.pace * (1 - shares[frame] / 2));
      const double share = std::min(shares[frame] * pace, 1.0);
      state =
          scene_goes_on[frame] != 0 ? State{state.value + share * gap, pace} : State{1.0 * own, 0};
      own = static_cast<std::uint16_t>(std::rint(state.value));
    }
    states[entry] = state;
  }

 private:
  FRAMEPIPE_HD float pace_for(float gap) const {
    constexpr float kSlowest = 0.02F;
    constexpr float kFastest = 5;
    if (slack == 0) return 1;
    const float square = gap * gap / (slack * slack);
    return kSlowest + kFastest * square * square / (2 * kFastest + square * square);
  }
};

/// Moves lookup tables toward each frame's own by `1 - exp(-dt / seconds)`, and jumps at a scene
/// cut. The state stays on the device and passes from stream to stream by an event, so the host
/// never waits.
///
/// With a `slack`, an entry that is closer than that to the frame's own moves far more slowly, so
/// that things that pass through a steady scene do not stir it. One that is much further off moves
/// faster, to keep up with a turn or a dissolve.
class TableSmoother {
 public:
  TableSmoother(double seconds, int table_entries, CodeRange range, Device& device,
                float slack = 0);

  static std::size_t scratch_bytes(int frames);

  /// Replaces the frames' `tables`. Call it in batch order.
  void run(Stream& stream, const Plane& luma, std::span<const FrameInfo> frames,
           std::uint16_t* tables, std::byte* scratch_memory);

 private:
  /// Takes the next frame's time, and returns how far to move toward its table, from 0 to 1.
  double advance_to(double frame_seconds);

  double seconds_;
  int entries_;
  CodeRange range_;
  float slack_;
  Buffer table_;
  Buffer last_sketch_;
  std::unique_ptr<Event> state_is_written_;
  std::optional<double> last_frame_seconds_;
};

}  // namespace framepipe::kernels
