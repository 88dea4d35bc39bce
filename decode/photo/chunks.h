#pragma once

// What PNG and WebP files hold in their chunks, beside the picture that FFmpeg decodes.

#include <string_view>

#include "decode/photo/photo.h"

namespace framepipe::decode {

inline constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";

bool is_webp(std::string_view file);
bool is_animated_webp(std::string_view file);

// These add the metadata, the orientation, all that is not read, and damage that the chunks show.
void describe_png(std::string_view file, PhotoInfo& info);
void describe_webp(std::string_view file, PhotoInfo& info);

}  // namespace framepipe::decode
