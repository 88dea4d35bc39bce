#pragma once

#include <array>

#include "tests/stages/harness.h"

/// Plain double-precision versions of the light stages. Results are saturated, but not rounded.
namespace framepipe::test::expected {

using Color = std::array<double, 3>;

Image generate(int width, int height, const std::function<double(int x, int y)>& value_at);

/// The sample nearest to a position that may be outside the image.
double nearest(const Image& image, int x, int y);

/// Between code values and RGB of 0 to 1.
Color to_rgb(const FrameFormat& format, Color codes);
Color to_codes(const FrameFormat& format, Color rgb);

/// `picture` with `change` made to the code values of each pixel. Chroma is interpolated up from
/// where `from` says it lies, and averaged down to where `to` does.
Picture map_pixels(const Picture& picture, const FrameFormat& from, const FrameFormat& to,
                   const std::function<Color(Color)>& change);

Picture recolored(const Picture& picture, const FrameFormat& from, const FrameFormat& to);
Image shown(Image stored, Orientation orientation);
Picture resized(const Picture& picture, const FrameFormat& from, int width, int height);

}  // namespace framepipe::test::expected
