#pragma once

#include <memory>

#include "stages/stage.h"

namespace framepipe::stages {

/// The Meter that gives each frame its `FrameInfo::motion`.
std::unique_ptr<Operator> create_motion_meter(const StageSetup& setup);

}  // namespace framepipe::stages
