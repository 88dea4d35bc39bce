#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace framepipe {

/// What starts a JPEG segment that holds XMP.
inline constexpr std::string_view kXmpPreamble{"http://ns.adobe.com/xap/1.0/\0", 29};

/// A JPEG photo's XMP, where drones keep their gimbal's angles and RTK accuracy, with its
/// orientation reset. Empty if the file has none, or is not a JPEG.
std::string upright_xmp_of(const std::filesystem::path& photo);

}  // namespace framepipe
