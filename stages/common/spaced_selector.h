#pragma once

#include <memory>

#include "stages/stage.h"

/// Selectors that space their frames by how far the camera has moved, and not by time.
///
/// Each step is measured straight from the frame that was last kept. A sum of the steps from frame
/// to frame would grow with shake and with a receiver's jitter, even in a hover.
namespace framepipe::stages {

/// Which frame is kept, of those that lie about one step on.
enum class Preference { kSharpest, kFirst };

/// Its frames need their sharpness. Throws a UsageError if the input is known to have no positions.
std::unique_ptr<Operator> select_by_distance(const StageSetup& setup, double metres,
                                             Preference preference);

/// Its frames need their sharpness and their motion, with its perspective.
std::unique_ptr<Operator> select_by_overlap(const StageSetup& setup, double share,
                                            Preference preference);

}  // namespace framepipe::stages
