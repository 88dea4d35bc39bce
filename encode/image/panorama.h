#pragma once

// Where an equirectangular picture lies on its sphere, which an image tells in its `GPano` XMP.

#include <optional>
#include <string>
#include <vector>

#include "encode/image/reframing.h"
#include "encode/image/xmp_packet.h"
#include "media/framing.h"
#include "media/recording.h"

namespace framepipe::encode {

/// The part of the whole sphere that the images of a 360 video show. Empty for any other video, and
/// if `GPano` cannot describe them. Adds what it cannot describe to `dropped`.
std::optional<media::Framing> panorama_of(const media::Recording& recording,
                                          const Reframing& reframing,
                                          std::vector<media::UnreadPart>& dropped);

/// Adds `GPano` for an image that shows `part` of the sphere.
void add_panorama(XmpPacket& xmp, const media::Framing& part, const Reframing& reframing);

/// Whether a photo's XMP gives a projection, or a place on a sphere.
bool is_panorama(const XmpPacket& xmp);

/// A new packet with only the projection of `xmp` and its place on the sphere. Empty unless it is
/// equirectangular.
std::string panorama_alone(const std::string& xmp);

/// Has a photo's own `GPano` follow, or else removes it and adds it to `dropped`.
void update_panorama(XmpPacket& xmp, const Reframing& reframing,
                     std::vector<media::UnreadPart>& dropped);

}  // namespace framepipe::encode
