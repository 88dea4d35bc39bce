#pragma once

// What is known of the camera that made a video. Whatever is in doubt is left empty.

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace framepipe::media {

inline constexpr std::size_t kLongestCameraName = 128;

/// True if `name` is fit for EXIF, which holds ASCII.
inline bool is_camera_name(std::string_view name) {
  return name.size() <= kLongestCameraName &&
         std::all_of(name.begin(), name.end(), [](char c) { return c >= ' ' && c <= '~'; });
}

struct CameraName {
  std::string make;
  std::string model;

  bool operator==(const CameraName&) const = default;
};

/// In degrees, against the Earth and not the aircraft.
struct GimbalAngles {
  float yaw = 0;    ///< clockwise from north
  float pitch = 0;  ///< 0 is level, and -90 is straight down
  float roll = 0;

  bool operator==(const GimbalAngles&) const = default;
};

/// The camera at one moment. A log holds one for each frame, hence the floats.
struct CameraState {
  std::optional<float> focal_length_35mm;  ///< of the whole frame, with any digital zoom
  std::optional<float> digital_zoom;
  std::optional<float> f_number;
  std::optional<float> exposure_seconds;
  std::optional<float> iso;
  std::optional<float> relative_altitude_m;  ///< above the place of take-off
  std::optional<GimbalAngles> gimbal;
  /// The number behind a doubtful focal length. It may lack the zoom, or be a tenth of the truth.
  std::optional<float> doubtful_focal_length;
  bool has_doubtful_focal_length = false;  ///< the telemetry has one, which is not given here
  bool has_doubtful_zoom = false;          ///< likewise
  bool is_dji = false;                     ///< the telemetry has labels that only DJI writes

  bool operator==(const CameraState&) const = default;
};

/// What the user says of the camera, for whatever an input leaves unsaid.
struct GivenCamera {
  CameraName name;
  CameraState settings;  ///< its focal length is with no digital zoom

  bool operator==(const GivenCamera&) const = default;
};

}  // namespace framepipe::media
