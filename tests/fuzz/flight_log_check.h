#pragma once

#include <cmath>
#include <cstdlib>
#include <optional>

#include "decode/telemetry/flight_log.h"

namespace framepipe::test {

/// Whatever was read, a fix must be fit to write into a photo.
inline void abort_unless_sane(const decode::telemetry::FlightLog& log) {
  for (const double seconds : {0.0, 0.3, 1.5, 100.0}) {
    const media::Fix fix = log.at(seconds);
    const media::Position position = fix.position.value_or(media::Position{});
    const bool is_sane = std::abs(position.latitude) <= 90 && std::abs(position.longitude) <= 180 &&
                         std::isfinite(position.altitude_m.value_or(0)) &&
                         std::isfinite(fix.unix_seconds.value_or(0));
    const media::CameraState& camera = fix.camera;
    const media::GimbalAngles gimbal = camera.gimbal.value_or(media::GimbalAngles{});
    const auto is_within = [](const std::optional<float>& value, float least, float most) {
      return !value || (*value >= least && *value <= most);
    };
    const bool is_camera_sane =
        is_within(camera.focal_length_35mm, 10, 1e6) && is_within(camera.digital_zoom, 1, 64) &&
        is_within(camera.f_number, 0.5, 32) && is_within(camera.exposure_seconds, 1e-7, 11) &&
        is_within(camera.iso, 1, 65535) && is_within(camera.relative_altitude_m, -1e4, 1e4) &&
        is_within(gimbal.yaw, -360, 360) && is_within(gimbal.pitch, -180, 180) &&
        is_within(gimbal.roll, -360, 360);
    if (!is_sane || !is_camera_sane) std::abort();
  }
}

}  // namespace framepipe::test
