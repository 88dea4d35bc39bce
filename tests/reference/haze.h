#pragma once

#include "core/format.h"
#include "tests/reference/image.h"

namespace framepipe::reference {

/// One frame by itself, saturated but not rounded.
Picture dehazed(const Picture& picture, const FrameFormat& format, double strength);

}  // namespace framepipe::reference
