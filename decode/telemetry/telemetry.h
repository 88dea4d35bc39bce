#pragma once

#include <functional>
#include <stop_token>

#include "media/recording.h"

namespace framepipe::decode::telemetry {

/// Makes `Recording::locate`. Positions come from the first of these that has any: a sidecar, a
/// data track, a subtitle track. If it has no clock, the container's creation time serves.
/// If it says nothing of the camera, an earlier one may.
/// Telemetry that cannot be read is a warning, never an error.
///
/// `first_frame_seconds` is the first shown frame's time on the container's own timeline.
std::function<media::Fix(double seconds)> make_locator(const media::Recording& recording,
                                                       double first_frame_seconds,
                                                       const std::stop_token& stop);

}  // namespace framepipe::decode::telemetry
