#pragma once

// The tags in a photo's EXIF from which a reader works out its field of view.

#include <cstdint>
#include <optional>
#include <span>

#include "encode/image/reframing.h"
#include "media/recording.h"

namespace framepipe::encode {

/// How the focal length is named when it is dropped.
inline constexpr const char* kFocalLengthName = "the focal length";
inline constexpr int kMaxFocalLength35mm = 65535;

bool has_focal_length(std::span<const std::uint8_t> exif);

/// Corrects them where they lie. Returns those that it had to remove instead, if any.
std::optional<media::UnreadPart> update_focal_tags(std::span<std::uint8_t> exif,
                                                   const Reframing& reframing);

}  // namespace framepipe::encode
