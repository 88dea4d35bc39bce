#pragma once

#include <complex>

#include "core/format.h"
#include "tests/reference/image.h"

namespace framepipe::reference {

/// Plane `source` of `from`, interpolated or averaged to where plane `target` of `to` has its
/// samples.
Image regridded(Image image, const FrameFormat& from, int source, const FrameFormat& to,
                int target);

Image shown(Image stored, Orientation orientation);

/// Saturated, but not rounded.
Picture resized(const Picture& picture, const FrameFormat& from, int width, int height);

/// Shows at each point `z` what `picture` has at `centre + turn * z`, where points are measured
/// from the middle in a pixel's heights. Saturated, but not rounded.
Picture warped(const Picture& picture, const FrameFormat& format, std::complex<double> centre,
               std::complex<double> turn);

}  // namespace framepipe::reference
