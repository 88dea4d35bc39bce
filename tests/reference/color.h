#pragma once

#include <array>
#include <functional>

#include "core/format.h"
#include "tests/reference/image.h"

// Samples come back saturated, but not rounded.
namespace framepipe::reference {

using Color = std::array<double, 3>;

/// Between code values and RGB of 0 to 1.
Color to_rgb(const FrameFormat& format, Color codes);
Color to_codes(const FrameFormat& format, Color rgb);

/// The luma signal of R, G and B, which is BT.709's unless `format` is YUV.
double luma_of(FrameFormat format, Color rgb);

/// `picture` with `change` made to the code values of each pixel. Chroma is interpolated up from
/// where `from` says it lies, and averaged down to where `to` does.
Picture map_pixels(const Picture& picture, const FrameFormat& from, const FrameFormat& to,
                   const std::function<Color(Color)>& change);

/// `picture` with `change` made to the R, G and B of each pixel, between formats that differ only
/// in their tags. Chroma is repeated on the way up and averaged on the way down.
Picture map_colors(const Picture& picture, const FrameFormat& from, FrameFormat to,
                   const std::function<Color(int x, int y, Color rgb)>& change);

Picture recolored(const Picture& picture, const FrameFormat& from, const FrameFormat& to);

}  // namespace framepipe::reference
