#pragma once

// What is known of the camera that made a video. Whatever is in doubt is left empty.

#include <optional>
#include <string>

namespace framepipe::media {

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
  bool has_doubtful_focal_length = false;  ///< the telemetry has one, which is not given here
  bool is_dji = false;                     ///< the telemetry has labels that only DJI writes

  bool operator==(const CameraState&) const = default;
};

}  // namespace framepipe::media
