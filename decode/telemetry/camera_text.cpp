#include "decode/telemetry/camera_text.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <utility>
#include <vector>

#include "core/text.h"

namespace framepipe::decode::telemetry {
namespace {

/// A number as it is written. Older models scale theirs, so as to write no decimal point.
struct Reading {
  double value = 0;
  bool is_whole = false;
  bool is_in_metres = false;
};

/// Empty if the number has lost digits, to a decimal comma or to the end of a cut line.
std::optional<Reading> reading_of(std::string_view value, bool is_bracketed) {
  std::string_view rest = value;
  const std::optional<double> number = text::take_number(rest);
  if (!number) return std::nullopt;
  Reading reading{*number, text::is_digits(value.substr(0, value.size() - rest.size())),
                  rest.starts_with('m')};
  if (reading.is_in_metres) rest.remove_prefix(1);
  const bool is_complete = rest.empty()
                               ? !is_bracketed
                               : rest.find_first_of(" \t]<,") == 0 &&
                                     !(rest.front() == ',' && text::is_digits(rest.substr(1, 1)));
  return is_complete ? std::optional(reading) : std::nullopt;
}

std::optional<float> within(double value, double least, double most) {
  return value >= least && value <= most ? std::optional<float>(value) : std::nullopt;
}

std::optional<float> f_number_of(Reading reading, bool is_bracketed) {
  if (reading.is_whole && reading.value >= 100) return within(reading.value / 100, 1, 32);
  // Among scaled numbers, 17 could be f/17 or f/1.7.
  return within(reading.value, 0.7, reading.is_whole && is_bracketed ? 9 : 32);
}

/// A number below 10 mm is the lens's own, and not its equivalent.
std::optional<float> focal_length_of(Reading reading) {
  return within(reading.is_whole ? reading.value / 10 : reading.value, 10, 10'000);
}

std::optional<float> zoom_of(Reading reading) {
  const bool is_scaled = reading.is_whole && reading.value >= 10'000;
  return within(is_scaled ? reading.value / 10'000 : reading.value, 1, 64);
}

/// `1/500` and `500` mean the same, but a small bare number could be whole seconds.
std::optional<float> exposure_of(std::string_view value, bool is_bracketed) {
  const bool is_fraction = value.starts_with("1/");
  const std::optional<Reading> rate = reading_of(value.substr(is_fraction ? 2 : 0), is_bracketed);
  if (!rate || !within(rate->value, is_fraction ? 0.1 : 10, 1e6)) return std::nullopt;
  return 1 / rate->value;
}

bool is_label_letter(char c) { return (c >= 'a' && c <= 'z') || c == '_'; }

bool is_one_of(std::string_view label, std::initializer_list<std::string_view> labels) {
  return std::find(labels.begin(), labels.end(), label) != labels.end();
}

void doubt_focal_length(media::CameraState& state) {
  state.doubtful_focal_length = std::exchange(state.focal_length_35mm, std::nullopt);
  state.has_doubtful_focal_length = true;
}

}  // namespace

void CameraText::read_line(std::string_view line) {
  const bool is_bracketed = line.find('[') != std::string_view::npos;
  for (auto next = line.begin(); next != line.end();) {
    const auto start = std::find_if(next, line.end(), is_label_letter);
    next = std::find_if_not(start, line.end(), is_label_letter);
    const std::string_view label(start, next);
    std::string_view value = text::trimmed({next, line.end()});
    if (label == "g" && value.starts_with(".pry")) {
      read_angles(text::trimmed(value.substr(4)));
    } else if (label == "f") {
      if (value.starts_with('/')) read_field("fnum", value.substr(1), is_bracketed);
      if (value.starts_with("-num:")) read_field("fnum", value.substr(5), is_bracketed);
    } else if (value.starts_with(':')) {
      read_field(label, text::trimmed(value.substr(1)), is_bracketed);
    } else if (next != line.end() && *next == ' ' &&
               is_one_of(label, {"iso", "ss", "dzoom", "h"})) {
      read_field(label, value, is_bracketed);
    }
  }
}

void CameraText::read_field(std::string_view label, std::string_view value, bool is_bracketed) {
  const bool is_aperture = is_one_of(label, {"fnum", "ir"});
  if (is_aperture && value.starts_with('f')) value.remove_prefix(1);
  const std::optional<Reading> reading = reading_of(value, is_bracketed);
  const auto ranged = [&](double least, double most) {
    return reading ? within(reading->value, least, most) : std::nullopt;
  };
  state_.is_dji |= is_one_of(label, {"focal_len", "rel_alt", "gb_yaw", "color_md"}) ||
                   (reading && is_one_of(label, {"ss", "barometer"}));

  if (label == "iso") {
    state_.iso = ranged(1, 65'534);  // EXIF's 65,535 means "more"
  } else if (is_one_of(label, {"shutter", "ss", "tv"})) {
    state_.exposure_seconds = exposure_of(value, is_bracketed);
  } else if (is_aperture) {
    state_.f_number = reading ? f_number_of(*reading, is_bracketed) : std::nullopt;
    has_decimal_f_number_ = reading && !reading->is_whole;
  } else if (label == "focal_len") {
    has_whole_focal_length_ = reading && reading->is_whole;
    state_.focal_length_35mm = reading ? focal_length_of(*reading) : std::nullopt;
    state_.has_doubtful_focal_length = !state_.focal_length_35mm;
  } else if (is_one_of(label, {"dzoom", "dzoom_ratio"})) {
    state_.digital_zoom = reading ? zoom_of(*reading) : std::nullopt;
    state_.has_doubtful_zoom = !state_.digital_zoom;
  } else if (label == "rel_alt" ||
             (is_one_of(label, {"h", "barometer"}) && reading && reading->is_in_metres)) {
    // Older models write a barometer's reading with no unit, and do not say what it counts from.
    state_.relative_altitude_m = ranged(-10'000, 10'000);
  } else if (is_one_of(label, {"gb_pitch", "gb_roll", "gb_yaw"})) {
    angles_[label == "gb_pitch" ? 0 : label == "gb_roll" ? 1 : 2] = ranged(-360, 360);
  }
}

void CameraText::read_angles(std::string_view value) {
  constexpr std::size_t kMostLetters = 64;
  const std::size_t end = value.substr(0, kMostLetters).find(')');
  if (!value.starts_with('(') || end == std::string_view::npos) return;
  const std::vector<std::string_view> parts = text::split(value.substr(1, end - 1), ',');
  if (parts.size() != angles_.size()) return;
  for (std::size_t axis = 0; axis < parts.size(); ++axis) {
    std::string_view part = text::trimmed(parts[axis]);
    const std::optional<double> angle = text::take_number(part);
    // The degree sign is in UTF-8 or in Latin-1.
    const bool is_sound = angle && is_one_of(part, {"", "\xC2\xB0", "\xB0"});
    angles_[axis] = is_sound ? within(*angle, -360, 360) : std::nullopt;
  }
}

media::CameraState CameraText::state(bool has_position) const {
  media::CameraState state = state_;
  const auto& [pitch, roll, yaw] = angles_;
  if (pitch && roll && yaw && std::abs(*pitch) <= 180) state.gimbal = {*yaw, *pitch, *roll};
  // A model that writes a decimal point in one number may not scale the other: 240 could be 240 mm.
  const bool has_mixed_units = has_whole_focal_length_ && has_decimal_f_number_;
  if ((state.has_doubtful_zoom || has_mixed_units) && state.focal_length_35mm)
    doubt_focal_length(state);
  const std::array has_field{state.iso.has_value(),
                             state.exposure_seconds.has_value(),
                             state.f_number.has_value(),
                             state.focal_length_35mm.has_value(),
                             state.relative_altitude_m.has_value(),
                             state.gimbal.has_value(),
                             state.is_dji,
                             has_position};
  return std::count(has_field.begin(), has_field.end(), true) >= 2 ? state : media::CameraState{};
}

media::CameraState ZoomTracker::with_zoom(media::CameraState state) {
  if (!state.focal_length_35mm) return state;
  const float written = *state.focal_length_35mm;
  const float zoom = state.digital_zoom.value_or(1);
  if (zoom == 1) {
    unzoomed_ = written;
  } else if (unzoomed_ == written) {
    state.focal_length_35mm = written * zoom;
  } else if (!unzoomed_ || std::abs(*unzoomed_ * zoom / written - 1) > 0.02F) {
    doubt_focal_length(state);
  }
  return state;
}

}  // namespace framepipe::decode::telemetry
