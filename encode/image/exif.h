#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/format.h"
#include "media/recording.h"

namespace framepipe {

/// Takes a TIFF structure, with no preamble.
std::optional<Position> position_in_exif(std::span<const std::uint8_t> exif);

// Both return a TIFF structure, with no preamble, for an upright image of `format`.

/// The position, altitude and time that `fix` has; empty if it has none.
std::vector<std::uint8_t> exif_of_fix(const Fix& fix, const FrameFormat& format);

/// A photo's own EXIF with its orientation reset, its size corrected and its thumbnail, which shows
/// the picture as it was, unlinked. Empty if `exif` cannot be read.
std::vector<std::uint8_t> updated_exif(std::span<const std::uint8_t> exif,
                                       const FrameFormat& format);

}  // namespace framepipe
