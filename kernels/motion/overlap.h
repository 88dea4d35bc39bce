#pragma once

#include <array>

#include "core/camera_motion.h"
#include "core/format.h"

namespace framepipe::kernels {

/// The share of each of two frames that the other shows too, from 0 to 1, where `motion` leads from
/// the first to the second. They differ under a tilted camera, and after a climb.
std::array<double, 2> overlaps(const Homography& motion, const FrameFormat& format);

}  // namespace framepipe::kernels
