#pragma once

// The XMP of images.

#include <optional>
#include <string>
#include <vector>

#include "encode/image/reframing.h"
#include "media/camera.h"
#include "media/framing.h"
#include "media/recording.h"

namespace framepipe::encode {

/// For a video's image: the height and the gimbal's angles that `camera` has, and `panorama`, the
/// part of a sphere that it shows. Empty if there is none of these.
std::string xmp_of_frame(const media::CameraName& name, const media::CameraState& camera,
                         const std::optional<media::Framing>& panorama, const Reframing& reframing);

/// A photo's own XMP with its orientation reset, and with what it says of the size, the lens and
/// the sphere made true of the image. What cannot be is removed, and added to `dropped`.
std::string updated_xmp(const std::string& xmp, const Reframing& reframing,
                        std::vector<media::UnreadPart>& dropped);

}  // namespace framepipe::encode
