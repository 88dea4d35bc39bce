#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace framepipe::media {

/// What a JPEG or a PNG holds beside its picture. Either may be empty.
struct PhotoMetadata {
  std::vector<std::uint8_t> exif;  ///< a TIFF structure, with no preamble
  std::string xmp;                 ///< where drones keep their gimbal's angles and RTK accuracy
};

// What comes before each in a JPEG's APP1 segment.
inline constexpr std::string_view kExifPreamble{"Exif\0\0", 6};
inline constexpr std::string_view kXmpPreamble{"http://ns.adobe.com/xap/1.0/\0", 29};

/// What comes before XMP in a PNG's iTXt chunk. The zeros say: not compressed, in no language.
inline constexpr std::string_view kPngXmpPreamble{"XML:com.adobe.xmp\0\0\0\0\0", 22};

}  // namespace framepipe::media
