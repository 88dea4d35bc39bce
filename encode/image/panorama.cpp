#include "encode/image/panorama.h"

extern "C" {
#include <libavutil/spherical.h>
#include <libavutil/stereo3d.h>
}

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/bytes.h"
#include "media/ffmpeg.h"

namespace framepipe::encode {
namespace {

constexpr const char* kProjection = "the spherical projection";
constexpr const char* kUnplaced = "its place on the sphere cannot be read";

/// Photos and the first standard for 360 video give these the same names.
constexpr std::array kAreaFields{"CroppedAreaLeftPixels",       "CroppedAreaTopPixels",
                                 "CroppedAreaImageWidthPixels", "CroppedAreaImageHeightPixels",
                                 "FullPanoWidthPixels",         "FullPanoHeightPixels"};

using AreaValues = std::array<double, kAreaFields.size()>;

/// A part may run past the sphere's seam, and so is not held to its right edge.
bool is_on_sphere(const media::Framing& part) {
  const auto is_share = [](double side) { return side >= 1e-4 && side <= 1.01; };
  return is_share(part.width) && is_share(part.height) && std::abs(part.left) <= 1 &&
         std::abs(part.top) <= 1;
}

/// The whole sphere if `xmp` has none of the fields, and empty if it lacks only some.
std::optional<media::Framing> read_area(const XmpPacket& xmp, const std::string& prefix) {
  AreaValues values{};
  std::size_t count = 0;
  for (std::size_t field = 0; field < values.size(); ++field) {
    const std::string name = prefix + kAreaFields[field];
    count += xmp.find(name.c_str()).has_value();
    values[field] = xmp.number(name.c_str()).value_or(NAN);
  }
  if (count == 0) return media::Framing{};
  const auto [left, top, width, height, full_width, full_height] = values;
  if (!(full_width > 0 && full_height > 0)) return std::nullopt;
  const media::Framing part{left / full_width, top / full_height, width / full_width,
                            height / full_height};
  return is_on_sphere(part) ? std::optional(part) : std::nullopt;
}

void mark_equirectangular(XmpPacket& xmp) {
  xmp.add_namespace("GPano", "http://ns.google.com/photos/1.0/panorama/");
  xmp.add_element("GPano:ProjectionType", "equirectangular");
  xmp.add_element("GPano:UsePanoramaViewer", "True");
}

template <typename Write>
void write_area(const media::Framing& part, const Reframing& image, Write write) {
  const double full_width = image.width() / part.width;
  const double full_height = image.height() / part.height;
  AreaValues values{part.left * full_width,
                    part.top * full_height,
                    1.0 * image.width(),
                    1.0 * image.height(),
                    full_width,
                    full_height};
  for (double& value : values) value = std::round(value);
  // Rounding must not push the image over the sphere's edge.
  if (part.left + part.width < 1 + 1e-9) values[0] = std::min(values[0], values[4] - values[2]);
  if (part.top + part.height < 1 + 1e-9) values[1] = std::min(values[1], values[5] - values[3]);
  for (std::size_t field = 0; field < values.size(); ++field)
    write((std::string("GPano:") + kAreaFields[field]).c_str(),
          std::to_string(std::llround(values[field])));
}

/// Releases of FFmpeg add fields at the end of these structures.
template <typename Structure>
std::optional<Structure> side_data_as(const media::Track& video, AVPacketSideDataType type) {
  const auto found = video.side_data.find(type);
  if (found == video.side_data.end()) return std::nullopt;
  Structure value{};
  std::copy_n(found->second.begin(), std::min(found->second.size(), sizeof value),
              reinterpret_cast<std::uint8_t*>(&value));
  return value;
}

std::optional<media::Framing> area_of_video(const media::Track& video,
                                            const AVSphericalMapping& mapping) {
  if (mapping.projection == AV_SPHERICAL_EQUIRECTANGULAR_TILE) {
    const auto share = [](std::uint32_t bound) { return std::ldexp(bound, -32); };
    const double left = share(mapping.bound_left);
    const double top = share(mapping.bound_top);
    const media::Framing part{left, top, 1 - left - share(mapping.bound_right),
                              1 - top - share(mapping.bound_bottom)};
    return is_on_sphere(part) ? std::optional(part) : std::nullopt;
  }
  if (!video.boxes) return media::Framing{};
  // FFmpeg passes over the cropped area in the first standard's box.
  for (const media::Box& box : video.boxes->extensions) {
    if (!box.body.starts_with(media::kSphericalUuid)) continue;
    const std::string_view text = part_of(box.body, media::kSphericalUuid.size());
    if (text.find("CroppedArea") == std::string_view::npos) break;
    const std::optional<XmpPacket> xml = XmpPacket::parse(text);
    return xml ? read_area(*xml, "GSpherical:") : std::nullopt;
  }
  return media::Framing{};
}

const char* obstacle_to_panorama(const Reframing& reframing) {
  if (!reframing.framing()) return reframing.obstacle();
  return reframing.is_turned() ? "the picture is turned upright" : nullptr;
}

}  // namespace

std::optional<media::Framing> panorama_of(const media::Recording& recording,
                                          const Reframing& reframing,
                                          std::vector<media::UnreadPart>& dropped) {
  const auto mapping = side_data_as<AVSphericalMapping>(recording.video, AV_PKT_DATA_SPHERICAL);
  if (!mapping) return std::nullopt;
  const auto drop = [&](const char* reason) {
    dropped.push_back({kProjection, reason});
    return std::nullopt;
  };
  if (mapping->projection != AV_SPHERICAL_EQUIRECTANGULAR &&
      mapping->projection != AV_SPHERICAL_EQUIRECTANGULAR_TILE) {
    return drop("an image can be marked only as equirectangular");
  }
  const auto stereo = side_data_as<AVStereo3D>(recording.video, AV_PKT_DATA_STEREO3D);
  if (stereo && stereo->type != AV_STEREO3D_2D) return drop("an image's projection is for one eye");
  if (const char* obstacle = obstacle_to_panorama(reframing)) return drop(obstacle);
  const std::optional<media::Framing> part = area_of_video(recording.video, *mapping);
  if (!part) return drop(kUnplaced);
  if (mapping->yaw != 0 || mapping->pitch != 0 || mapping->roll != 0)
    dropped.push_back(
        {"the sphere's rotation", "an image's pose is by the compass, and it is not"});
  return part->narrowed(*reframing.framing());
}

void add_panorama(XmpPacket& xmp, const media::Framing& part, const Reframing& reframing) {
  mark_equirectangular(xmp);
  write_area(part, reframing,
             [&](const char* name, const std::string& value) { xmp.add_element(name, value); });
}

bool is_panorama(const XmpPacket& xmp) {
  return xmp.find("GPano:ProjectionType") ||
         std::any_of(kAreaFields.begin(), kAreaFields.end(), [&](const char* field) {
           return xmp.find((std::string("GPano:") + field).c_str()).has_value();
         });
}

std::string panorama_alone(const std::string& xmp) {
  const std::optional<XmpPacket> source = XmpPacket::parse(xmp);
  if (!source || source->find("GPano:ProjectionType") != "equirectangular") return {};
  XmpPacket kept;
  mark_equirectangular(kept);
  for (const char* field : kAreaFields) {
    const std::string name = std::string("GPano:") + field;
    if (const std::optional<double> value = source->number(name.c_str()))
      kept.add_element(name.c_str(), fmt::format("{}", *value));
  }
  return kept.text();
}

void update_panorama(XmpPacket& xmp, const Reframing& reframing,
                     std::vector<media::UnreadPart>& dropped) {
  if (!is_panorama(xmp) || (reframing.keeps_pixels() && !reframing.is_turned())) return;
  const std::optional<std::string> projection = xmp.find("GPano:ProjectionType");
  const std::optional<media::Framing> part = read_area(xmp, "GPano:");
  const char* obstacle = obstacle_to_panorama(reframing);
  if (projection != "equirectangular") obstacle = "only an equirectangular one can follow a stage";
  if (!projection) obstacle = "the XMP does not say which projection it is";
  if (!part) obstacle = kUnplaced;
  if (obstacle != nullptr) {
    xmp.remove_all("GPano:");
    dropped.push_back({kProjection, obstacle});
    return;
  }
  write_area(part->narrowed(*reframing.framing()), reframing,
             [&](const char* name, const std::string& value) {
               xmp.set_beside("GPano:ProjectionType", name, value);
             });
  for (const char* side : {"Left", "Top", "Width", "Height"})
    xmp.remove((std::string("GPano:LargestValidInteriorRect") + side).c_str());
}

}  // namespace framepipe::encode
