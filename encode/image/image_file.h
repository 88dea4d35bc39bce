#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "encode/output_file.h"
#include "media/ffmpeg.h"
#include "media/photo_metadata.h"

namespace framepipe {

/// The most EXIF or XMP that a type of image holds, after the `preamble` that a JPEG gives it; 0 if
/// framepipe writes none to that type.
std::size_t metadata_capacity(AVCodecID codec, std::string_view preamble);

/// Writes an encoded image, with framepipe's tag near its start.
void write_image(OutputFile& file, AVCodecID codec, std::span<const std::uint8_t> image,
                 const PhotoMetadata& metadata);

}  // namespace framepipe
