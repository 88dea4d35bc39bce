#pragma once

#include <cstdint>
#include <span>

#include "encode/output_file.h"
#include "media/ffmpeg.h"

namespace framepipe {

/// The most EXIF that a type of image holds; 0 if framepipe writes none to it.
std::size_t exif_capacity(AVCodecID codec);

/// Writes an encoded image with framepipe's tag near its start, and with `exif` (a TIFF structure)
/// unless that is empty.
void write_image(OutputFile& file, AVCodecID codec, std::span<const std::uint8_t> image,
                 std::span<const std::uint8_t> exif);

}  // namespace framepipe
