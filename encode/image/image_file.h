#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "encode/output_file.h"
#include "media/ffmpeg.h"

namespace framepipe {

/// The most EXIF that a type of image holds; 0 if framepipe writes none to it.
std::size_t exif_capacity(AVCodecID codec);

/// What goes into a JPEG or a PNG beside its picture. Either may be empty.
struct ImageMetadata {
  std::vector<std::uint8_t> exif;  ///< a TIFF structure
  std::string xmp;
};

/// Writes an encoded image, with framepipe's tag near its start.
void write_image(OutputFile& file, AVCodecID codec, std::span<const std::uint8_t> image,
                 const ImageMetadata& metadata);

}  // namespace framepipe
