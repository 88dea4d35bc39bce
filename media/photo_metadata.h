#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace framepipe::media {

/// What a radiometric JPEG holds for its maker's software. The layouts are the makers' own, so it
/// is carried whole, and cannot follow the picture through a crop or a turn.
struct ThermalData {
  int width = 0;  ///< of the picture
  int height = 0;
  bool is_upright = true;
  std::string segments;  ///< each with its marker and length
  std::string trailer;   ///< all that follows the picture, such as a second picture
  /// The MPF index of the pictures in `trailer`, with offsets that count from its start. May be
  /// empty.
  std::string picture_index;

  const char* name() const {
    return picture_index.empty() ? "the thermal data" : "the thermal data and the second picture";
  }
};

/// What an image file holds beside its picture, and an output may keep. Each may be empty.
struct PhotoMetadata {
  std::vector<std::uint8_t> exif;  ///< a TIFF structure, with no preamble
  std::string xmp;                 ///< where drones keep their gimbal's angles and RTK accuracy
  bool has_color_profile = false;  ///< encoders take it from the frame's side data
  std::vector<std::string> jpeg_comments;
  std::vector<std::string> png_texts;  ///< the type and the content of each chunk
  std::optional<ThermalData> thermal;
};

// What comes before each in its JPEG segment.
inline constexpr std::string_view kPictureIndexPreamble{"MPF\0", 4};
inline constexpr std::string_view kProfilePreamble{"ICC_PROFILE\0", 12};
inline constexpr std::string_view kExifPreamble{"Exif\0\0", 6};
inline constexpr std::string_view kXmpPreamble{"http://ns.adobe.com/xap/1.0/\0", 29};

/// What comes before XMP in a PNG's iTXt chunk. The zeros say: not compressed, in no language.
inline constexpr std::string_view kPngXmpPreamble{"XML:com.adobe.xmp\0\0\0\0\0", 22};

}  // namespace framepipe::media
