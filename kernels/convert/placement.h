#pragma once

#include "core/format.h"

namespace framepipe {

/// An orientation taken apart: the stored axes that run backwards when shown, and whether the
/// stored x axis is shown as the vertical one.
struct Placement {
  bool reverses_x = false;
  bool reverses_y = false;
  bool swaps_axes = false;
};

inline Placement placement_of(Orientation orientation) {
  const int turns = orientation.quarter_turns & 3;
  return {(turns >= 2) != orientation.mirrored, turns == 1 || turns == 2, orientation.swaps_axes()};
}

}  // namespace framepipe
