#pragma once

// From the samples and colours that image files may have to those that the chain takes.

#include <array>
#include <string_view>

#include "core/format.h"

namespace framepipe::decode {

inline constexpr ColorTags kRgbColors{.matrix = ColorTags::kRgbMatrix, .full_range = true};

inline constexpr std::string_view kCmykIsConverted =
    "its CMYK is converted to RGB with no colour profile";

inline constexpr std::string_view kFloatsAreRounded =
    "its floating-point samples from 0 to 1 are rounded to 16 bits";

/// `value`, which is from 0 to `from_max`, on a scale from 0 to `to_max`. Both fit in 16 bits.
inline unsigned stretched(unsigned value, unsigned from_max, unsigned to_max) {
  return (value * to_max + from_max / 2) / from_max;
}

/// The red, green or blue that cyan, magenta or yellow `ink` leaves, together with `black`. All are
/// from 0 to `max`.
inline unsigned light_under(unsigned ink, unsigned black, unsigned max) {
  return stretched(max - ink, max, max - black);
}

/// From CIE L*a*b* under D50 to sRGB from 0 to 1. Colours that sRGB lacks are clipped.
std::array<double, 3> srgb_of_lab(double lightness, double a, double b);

}  // namespace framepipe::decode
