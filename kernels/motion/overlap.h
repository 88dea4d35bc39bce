#pragma once

#include "core/camera_motion.h"
#include "core/format.h"

namespace framepipe::kernels {

/// The share of the picture that two frames have in common, from 0 to 1, where `motion` leads from
/// one to the other. If one shows more ground, as after a climb, it is the share of that one.
double overlap(const CameraMotion& motion, const FrameFormat& format);

}  // namespace framepipe::kernels
