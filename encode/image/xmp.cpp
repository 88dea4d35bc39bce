#include "encode/image/xmp.h"

#include <fmt/core.h>

#include <cmath>
#include <numbers>
#include <string_view>

#include "core/text.h"
#include "encode/image/panorama.h"
#include "encode/image/xmp_packet.h"

namespace framepipe::encode {
namespace {

void add_gimbal(XmpPacket& xmp, const media::GimbalAngles& gimbal) {
  xmp.add_attribute("drone-dji:GimbalYawDegree", fmt::format("{:+.2f}", gimbal.yaw));
  xmp.add_attribute("drone-dji:GimbalPitchDegree", fmt::format("{:+.2f}", gimbal.pitch));
  xmp.add_attribute("drone-dji:GimbalRollDegree", fmt::format("{:+.2f}", gimbal.roll));
}

/// In degrees, in Pix4D's form: all 0 is straight down, with the picture's top to the north.
struct CameraAngles {
  double yaw;
  double pitch;
  double roll;
};

/// A gimbal rolls about the lens's axis, and this form about the line to the picture's top.
CameraAngles camera_angles(const media::GimbalAngles& gimbal) {
  constexpr double kDegree = std::numbers::pi / 180;
  const double down = -std::sin(gimbal.pitch * kDegree);
  const double ahead = std::cos(gimbal.pitch * kDegree);
  const double sine = std::sin(gimbal.roll * kDegree);
  const double cosine = std::cos(gimbal.roll * kDegree);
  // Two sets of angles give each pose. This picks the one that rolls less.
  const double side = down < 0 ? -1 : 1;
  return {.yaw = gimbal.yaw + std::atan2(side * sine, std::abs(down) * cosine) / kDegree,
          .pitch = std::atan2(ahead * cosine, side * std::hypot(sine, down * cosine)) / kDegree,
          .roll = std::atan2(side * ahead * sine, std::abs(down)) / kDegree};
}

void add_camera_angles(XmpPacket& xmp, const CameraAngles& angles) {
  // Adding 0 takes the sign from a negative zero.
  const auto text_of = [](double degrees) {
    return fmt::format("{:.2f}", std::round(degrees * 100) / 100 + 0.0);
  };
  xmp.add_namespace("Camera", "http://pix4d.com/camera/1.0/");
  // Rounded first, or a yaw just below 0 would be written as 360.
  const double yaw = std::fmod(std::round(angles.yaw * 100) + 72'000, 36'000) / 100;
  xmp.add_attribute("Camera:Yaw", text_of(yaw));
  xmp.add_attribute("Camera:Pitch", text_of(angles.pitch));
  xmp.add_attribute("Camera:Roll", text_of(angles.roll));
}

void add_angles(XmpPacket& xmp, std::string_view make, const media::GimbalAngles& gimbal,
                const Reframing& reframing) {
  // OpenDroneMap uses angles only if it finds Camera:Yaw. It prefers DJI's pitch and roll to those
  // beside that yaw, but reads them rightly only under these makes.
  const std::string lower = text::lower_case(make);
  if (reframing.is_turned()) {
    add_gimbal(xmp, gimbal);
  } else if (lower == "dji" || lower == "hasselblad") {
    add_gimbal(xmp, gimbal);
    add_camera_angles(xmp, {gimbal.yaw, gimbal.pitch + 90, gimbal.roll});
  } else {
    add_camera_angles(xmp, camera_angles(gimbal));
  }
}

void update_size(XmpPacket& xmp, const Reframing& reframing) {
  for (const char* name : {"tiff:ImageWidth", "exif:PixelXDimension"})
    xmp.replace(name, std::to_string(reframing.width()));
  for (const char* name : {"tiff:ImageLength", "exif:PixelYDimension"})
    xmp.replace(name, std::to_string(reframing.height()));
}

/// Returns the names of the properties that had to go.
std::vector<std::string_view> update_lens(XmpPacket& xmp, const Reframing& reframing) {
  std::vector<std::string_view> removed;
  const auto remove = [&](const char* name) {
    if (xmp.remove(name)) removed.emplace_back(name);
  };
  const auto follow = [&](const char* name, bool can_follow, int decimals, const auto& new_value) {
    const std::optional<double> value = xmp.number(name);
    if (!value || !can_follow || std::abs(*value) > 1e9) return remove(name);
    xmp.replace(name, fmt::format("{:.{}f}", new_value(*value), decimals));
  };

  const std::optional<double> factor = reframing.focal_factor();
  if (!reframing.keeps_pixels()) {
    follow("exif:FocalLengthIn35mmFilm", factor.has_value(), 0,
           [&](double millimetres) { return millimetres * *factor; });
    follow("drone-dji:CalibratedFocalLength", factor.has_value(), 6,
           [&](double pixels) { return pixels * reframing.scale_x(); });
    // Without the equivalent, a reader takes the image to be the whole of the model's sensor.
    const bool has_equivalent = xmp.number("exif:FocalLengthIn35mmFilm").value_or(0) > 0;
    if (factor != 1 && !has_equivalent) remove("exif:FocalLength");
  }
  const std::optional<media::Framing>& part = reframing.framing();
  const bool has_same_axes = part && !reframing.is_turned();
  follow("drone-dji:CalibratedOpticalCenterX", has_same_axes, 6, [&](double x) {
    return x * reframing.scale_x() - part->left / part->width * reframing.width();
  });
  follow("drone-dji:CalibratedOpticalCenterY", has_same_axes, 6, [&](double y) {
    return y * reframing.scale_y() - part->top / part->height * reframing.height();
  });

  // Each of these is measured on the sensor as a whole.
  for (const char* name :
       {"exif:FocalPlaneXResolution", "exif:FocalPlaneYResolution", "drone-dji:DewarpData",
        "drone-dji:DewarpHMatrix", "drone-dji:CalibratedHMatrix", "drone-dji:VignettingData",
        "drone-dji:RelativeOpticalCenterX", "drone-dji:RelativeOpticalCenterY",
        "Camera:PrincipalPoint", "Camera:PerspectiveFocalLength", "Camera:FisheyeAffineMatrix",
        "Camera:VignettingCenter", "Camera:VignettingPolynomial"}) {
    remove(name);
  }
  return removed;
}

}  // namespace

std::string xmp_of_frame(const media::CameraName& name, const media::CameraState& camera,
                         const std::optional<media::Framing>& panorama,
                         const Reframing& reframing) {
  if (!camera.relative_altitude_m && !camera.gimbal && !panorama) return {};
  XmpPacket xmp;
  if (camera.relative_altitude_m || camera.gimbal)
    xmp.add_namespace("drone-dji", "http://www.dji.com/drone-dji/1.0/");
  if (camera.relative_altitude_m) {
    xmp.add_attribute("drone-dji:RelativeAltitude",
                      fmt::format("{:+.3f}", *camera.relative_altitude_m));
  }
  if (camera.gimbal) add_angles(xmp, name.make, *camera.gimbal, reframing);
  if (panorama) add_panorama(xmp, *panorama, reframing);
  return xmp.text();
}

std::string updated_xmp(const std::string& xmp, const Reframing& reframing,
                        std::vector<media::UnreadPart>& dropped) {
  if (xmp.empty()) return {};
  const bool is_as_stored = reframing.keeps_pixels() && !reframing.is_turned();
  std::optional<XmpPacket> packet = XmpPacket::parse(xmp);
  if (!packet) {
    if (is_as_stored) return xmp;
    dropped.push_back({"the XMP", "it is damaged, and so cannot follow the picture"});
    return {};
  }
  packet->replace("tiff:Orientation", "1");
  if (!is_as_stored) {
    update_size(*packet, reframing);
    update_panorama(*packet, reframing, dropped);
    if (const std::vector<std::string_view> names = update_lens(*packet, reframing); !names.empty())
      dropped.push_back({"the XMP's " + text::join(names), reframing.obstacle()});
  }
  return packet->is_changed() ? packet->text() : xmp;
}

}  // namespace framepipe::encode
