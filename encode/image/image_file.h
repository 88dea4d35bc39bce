#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "encode/output_file.h"
#include "media/ffmpeg.h"
#include "media/photo_metadata.h"

namespace framepipe::encode {

/// The most bytes of EXIF or XMP that a type of image holds; 0 if framepipe writes none to that
/// type. `preamble` is what comes before that metadata in a JPEG, where it takes some of the room.
std::size_t metadata_capacity(AVCodecID codec, std::string_view preamble);

/// How many of a JPEG's bytes must stay first: its start marker, and JFIF's segment if it has one.
std::size_t jpeg_opening_bytes(std::string_view jpeg);

/// The JPEG segments that hold an ICC profile. Empty if the profile is, or is too large for them.
std::string profile_segments(std::string_view profile);

/// Writes an encoded image, with framepipe's tag near its start.
void write_image(OutputFile& file, AVCodecID codec, std::span<const std::uint8_t> image,
                 const media::PhotoMetadata& metadata);

}  // namespace framepipe::encode
