#pragma once

#include "media/recording.h"

namespace framepipe::decode::telemetry {

/// From the first of these that names the camera: the container's tags, GoPro's header, the header
/// of a `djmd` track, and the `©mdl` box or the `encoder` tag that DJI's cameras write. Tags that
/// give a make alone are completed by the others.
media::CameraName find_camera_name(const media::Recording& recording);

}  // namespace framepipe::decode::telemetry
