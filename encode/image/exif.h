#pragma once

// The EXIF and XMP of images. An EXIF block here is a bare TIFF structure, with no preamble.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>
#include "core/format.h"
#include "media/recording.h"

namespace framepipe::encode {

/// Empty if the block has no GPS position.
std::optional<media::Position> position_in_exif(std::span<const std::uint8_t> exif);

// These two make the EXIF for an upright image of `format`.

/// The position, altitude and time that `fix` has; empty if it has none.
std::vector<std::uint8_t> exif_of_fix(const media::Fix& fix, const FrameFormat& format);

/// A photo's own EXIF with its orientation reset, its size corrected and its thumbnail, which shows
/// the picture as it was, unlinked. Empty if `exif` cannot be read.
std::vector<std::uint8_t> updated_exif(std::span<const std::uint8_t> exif,
                                       const FrameFormat& format);

/// `xmp` with its orientation reset, whether that is an attribute or an element.
std::string upright_xmp(std::string xmp);

}  // namespace framepipe::encode
