#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "encode/output_file.h"
#include "media/ffmpeg.h"
#include "media/photo_metadata.h"

namespace framepipe::encode {

/// The most bytes of EXIF or XMP that a type of image holds; 0 if framepipe writes none to that
/// type. `preamble` is what comes before that metadata in a JPEG, where it takes some of the room.
std::size_t metadata_capacity(AVCodecID codec, std::string_view preamble);

/// Writes an encoded image, with framepipe's tag near its start.
void write_image(OutputFile& file, AVCodecID codec, std::span<const std::uint8_t> image,
                 const media::PhotoMetadata& metadata);

}  // namespace framepipe::encode
