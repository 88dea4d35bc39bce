#pragma once

#include "media/recording.h"
#include "stages/stage.h"

namespace framepipe::pipeline {

/// Where the frames of `recording` were taken, which is what their images' tags will say. It reads
/// no telemetry until a stage asks. The recording must outlive the result.
stages::Positions positions_of(const media::Recording& recording);

}  // namespace framepipe::pipeline
