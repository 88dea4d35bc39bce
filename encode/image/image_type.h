#pragma once

#include <array>
#include <filesystem>
#include <string_view>

#include "core/text.h"
#include "media/ffmpeg.h"

namespace framepipe::encode {

struct ImageType {
  std::string_view extension;
  AVCodecID codec;
  const char* encoder;
};

inline constexpr std::array<ImageType, 7> kImageTypes{{
    {".jpg", AV_CODEC_ID_MJPEG, "mjpeg"},
    {".jpeg", AV_CODEC_ID_MJPEG, "mjpeg"},
    {".png", AV_CODEC_ID_PNG, "png"},
    {".tif", AV_CODEC_ID_TIFF, "tiff"},
    {".tiff", AV_CODEC_ID_TIFF, "tiff"},
    {".pgm", AV_CODEC_ID_PGM, "pgm"},
    {".ppm", AV_CODEC_ID_PPM, "ppm"},
}};

/// By the extension; null if that is not an image's.
inline const ImageType* find_image_type(const std::filesystem::path& path) {
  const std::string extension = text::lower_extension(path);
  for (const ImageType& type : kImageTypes) {
    if (type.extension == extension) return &type;
  }
  return nullptr;
}

}  // namespace framepipe::encode
