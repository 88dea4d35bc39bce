#pragma once

#include <string_view>

#include "core/format.h"

namespace framepipe::decode {

/// What the tags of a TIFF file, or of an EXIF block, tell beside the first picture's samples.
struct TiffTags {
  int pictures = 0;  ///< less thumbnails, overviews and masks
  Orientation orientation;
  bool has_camera_data = false;  ///< EXIF, GPS or XMP
  bool is_georeferenced = false;
};

/// Whatever can be read of `bytes`; nothing, if they are no TIFF structure.
TiffTags read_tiff_tags(std::string_view bytes);

}  // namespace framepipe::decode
