#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "media/recording.h"

namespace framepipe::telemetry {

/// What the text of one of DJI's subtitles says. Models differ, so fields are found by their form:
///
///     [latitude: 41.5] [longitude: 2.5] [rel_alt: 1.0 abs_alt: 117.0]   labelled
///     GPS (2.5, 41.5, 17)                                               longitude first
///     GPS(41.5,2.5,0.0M)                                                latitude first
class DjiText {
 public:
  /// Takes the next line of the text. Returns what is wrong with it, if anything.
  std::optional<std::string> read_line(std::string_view line);

  /// Empty if the text gives none, or was damaged.
  std::optional<Position> position() const;

  /// True if it has a field for the position, with no value in it.
  bool lacks_fix() const { return lacks_fix_; }

  /// The camera's local time, in seconds since 1970.
  const std::optional<double>& clock() const { return clock_; }

 private:
  bool read_tuple(std::string_view rest);

  std::optional<double> latitude_;
  std::optional<double> longitude_;
  std::optional<double> altitude_;
  std::optional<double> absolute_altitude_;
  std::optional<double> clock_;
  bool lacks_fix_ = false;
  bool is_damaged_ = false;
};

}  // namespace framepipe::telemetry
