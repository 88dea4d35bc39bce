#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "media/camera.h"

namespace framepipe::decode::telemetry {

/// What the text of a subtitle says of the camera. Models differ in their labels and their units:
///
///     [iso : 100] [shutter : 1/80.0] [fnum : 280] [focal_len : 240] [dzoom_ratio: 10000, delta:0]
///     [iso: 100] [shutter: 1/80.0] [fnum: 2.8] [focal_len: 24.00] [dzoom_ratio: 1.00]
///     F/2.8, SS 80, ISO 100, DZOOM 1.000, H 85.80m, G.PRY (-24.4°, 0.0°, 110.4°)
///     ISO:100 Shutter:80 Fnum:F2.8
///
/// A value that is damaged, or that could be in either of two units, is left out.
class CameraText {
 public:
  /// Takes the next line of the text, in lower case.
  void read_line(std::string_view line);

  /// The focal length is as it is written; see ZoomTracker. One field alone could be a caption's
  /// "ISO 9001", so it counts only in a text that `has_position`.
  media::CameraState state(bool has_position) const;

 private:
  void read_field(std::string_view label, std::string_view value, bool is_bracketed);
  void read_angles(std::string_view value);

  media::CameraState state_;
  std::array<std::optional<float>, 3> angles_;  ///< pitch, roll and yaw
  bool has_decimal_f_number_ = false;
  bool has_whole_focal_length_ = false;
};

/// No label says whether a focal length includes the digital zoom. The one that was last written
/// with no zoom tells: the number has either stayed as it was, or grown with the zoom.
class ZoomTracker {
 public:
  /// Takes each cue's state in order, and returns it with the focal length of its picture.
  media::CameraState with_zoom(media::CameraState state);

 private:
  std::optional<float> unzoomed_;
};

}  // namespace framepipe::decode::telemetry
