#pragma once

#include <cmath>

#include "core/device.h"
#include "kernels/common/math.h"

namespace framepipe::kernels {

/// Weights that read a plane between its samples, by Lanczos's window of three lobes. Unlike a
/// cubic, it keeps fine texture alike at every phase, so that a moving picture does not shimmer.
struct LanczosTable {
  static constexpr int kTaps = 6;
  static constexpr int kPhaseBits = 8;
  static constexpr int kPhases = 1 << kPhaseBits;

  /// Two zeros fill a CPU's vector.
  struct alignas(32) Weights {
    float tap[8];
  };

  struct Taps {
    int first;  ///< the sample that the first weight is for
    Weights weights;
  };

  Weights phases[kPhases];

  /// Samples lie at whole positions.
  FRAMEPIPE_HD Taps at(float position) const {
    const auto fixed = static_cast<int>(std::rint(position * kPhases));
    return {(fixed >> kPhaseBits) - (kTaps / 2 - 1), phases[fixed & (kPhases - 1)]};
  }
};

/// A LanczosTable in the device's memory.
Buffer upload_lanczos_table(Device& device);

}  // namespace framepipe::kernels
