#pragma once

// The EXIF of images. An EXIF block here is a bare TIFF structure, with no preamble.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>
#include "core/format.h"
#include "encode/image/reframing.h"
#include "media/recording.h"

namespace framepipe::encode {

/// Empty if the block has no GPS position.
std::optional<media::Position> position_in_exif(std::span<const std::uint8_t> exif);

/// For an upright image of `format`: the camera's name, and the settings, position and time that
/// `fix` has. Empty if there is none of these.
std::vector<std::uint8_t> exif_of_frame(const media::CameraName& name, const media::Fix& fix,
                                        const FrameFormat& format);

/// A photo's own EXIF, which may be empty, and those of `camera`'s tags that it lacks. The focal
/// length follows the photo's digital zoom. A block that cannot be read comes back as it is.
std::vector<std::uint8_t> exif_with_camera(std::span<const std::uint8_t> exif,
                                           const media::GivenCamera& camera,
                                           const FrameFormat& format);

/// A new block with only the entries of `exif` that cannot give a position: the standard's numbers
/// for the picture and its settings, the times, and the names of the camera and the lens.
std::vector<std::uint8_t> exif_without_location(std::span<const std::uint8_t> exif);

/// A photo's own EXIF with its orientation reset, its size and focal tags corrected and its
/// thumbnail, which shows the picture as it was, unlinked. Focal tags that cannot be corrected are
/// removed, and added to `dropped`. Empty if `exif` cannot be read.
std::vector<std::uint8_t> updated_exif(std::span<const std::uint8_t> exif,
                                       const Reframing& reframing,
                                       std::vector<media::UnreadPart>& dropped);

}  // namespace framepipe::encode
