#include "decode/telemetry/srt.h"

#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>
#include "core/calendar.h"
#include "core/text.h"
#include "decode/telemetry/camera_text.h"
#include "media/cue_times.h"
#include "media/recording.h"

namespace framepipe::decode::telemetry {
namespace {

/// What the text of one subtitle says. Models differ, so fields are found by their form:
///
///     [latitude: 41.5] [longitude: 2.5] [rel_alt: 1.0 abs_alt: 117.0]   labelled
///     GPS (2.5, 41.5, 17)                                               longitude first
///     GPS(41.5,2.5,0.0M)                                                latitude first
///     GPS(W: 2.5, N: 41.5, 117.0m)                                      Autel's
class CueText {
 public:
  /// Takes the next line of the text. Returns what is wrong with it, if anything.
  std::optional<std::string> read_line(std::string_view line);

  /// Empty if the text gives none, or was damaged.
  std::optional<media::Position> position() const;

  /// True if it has a field for the position, with no value in it.
  bool lacks_fix() const { return lacks_fix_; }

  bool is_autels() const { return is_autels_; }

  /// The camera's local time, in seconds since 1970.
  const std::optional<double>& clock() const { return clock_; }

  media::CameraState camera() const { return camera_.state(latitude_ || lacks_fix_); }

 private:
  bool read_tuple(std::string_view rest);
  bool read_compass_tuple(std::string_view rest);

  std::optional<double> latitude_;
  std::optional<double> longitude_;
  std::optional<double> altitude_;
  std::optional<double> absolute_altitude_;
  std::optional<double> clock_;
  CameraText camera_;
  bool lacks_fix_ = false;
  bool is_autels_ = false;
  bool is_damaged_ = false;
};

bool is_word_letter(char c) { return (c >= 'a' && c <= 'z') || c == '_'; }

/// What a camera writes while it has no fix.
bool says_unknown(std::string_view text) {
  return text.starts_with("n/a") || text.starts_with("nan") || text.starts_with(']');
}

/// Reads the number after a label into `field`. False if it is damaged.
bool read_labelled(std::string_view rest, bool is_bracketed, std::optional<double>& field) {
  field = text::take_number(rest);
  // A number that runs into the end of a cut line, or has a decimal comma, has lost digits.
  if (!field || rest.empty()) return field && !is_bracketed;
  if (rest.front() == ',') return rest.size() == 1 || rest[1] < '0' || rest[1] > '9';
  return std::string_view(" \t]<m").find(rest.front()) != std::string_view::npos;
}

std::optional<std::string> CueText::read_line(std::string_view line) {
  if (!clock_) clock_ = find_date_and_time(line);
  const std::string lower = text::lower_case(line);
  camera_.read_line(lower);
  const bool is_bracketed = lower.find('[') != std::string::npos;
  for (auto next = lower.begin(); next != lower.end();) {
    const auto start = std::find_if(next, lower.end(), is_word_letter);
    next = std::find_if_not(start, lower.end(), is_word_letter);
    const std::string_view word(start, next);
    const std::string_view rest = text::trimmed({next, lower.end()});
    if (rest.empty()) break;

    std::optional<double>* field = nullptr;
    if (word == "latitude" || word == "lat") field = &latitude_;
    if (word == "longitude" || word == "longtitude" || word == "lon") field = &longitude_;
    if (word == "altitude") field = &altitude_;
    if (word == "abs_alt") field = &absolute_altitude_;

    bool is_sound = true;
    if (field != nullptr && (rest.front() == ':' || rest.front() == '=')) {
      const std::string_view value = text::trimmed(rest.substr(1));
      lacks_fix_ |= field == &latitude_ && says_unknown(value);
      is_sound = says_unknown(value) || read_labelled(value, is_bracketed, *field);
    } else if ((word == "gps" || word == "rtk") && rest.front() == '(') {
      is_sound = read_tuple(rest.substr(1));
    }
    if (!is_sound) {
      is_damaged_ = true;
      return fmt::format("could not read '{}'", text::excerpt(line.substr(start - lower.begin())));
    }
  }
  return std::nullopt;
}

bool CueText::read_tuple(std::string_view rest) {
  if (text::trimmed(rest).find(':') == 1) return read_compass_tuple(rest);
  std::vector<double> numbers;
  bool ends_in_metres = false;
  for (char separator = ','; separator != ')'; rest.remove_prefix(1)) {
    rest = text::trimmed(rest);
    if (says_unknown(rest)) {
      if (numbers.size() >= 2) break;
      lacks_fix_ = true;
      return true;
    }
    const std::optional<double> number = text::take_number(rest);
    if (!number || numbers.size() == 3) return false;
    numbers.push_back(*number);
    rest = text::trimmed(rest);
    ends_in_metres = rest.starts_with('m');
    if (ends_in_metres) rest = text::trimmed(rest.substr(1));
    if (!rest.starts_with(',') && !rest.starts_with(')')) return false;
    separator = rest.front();
  }
  if (numbers.size() < 2) return false;

  // The third number counts satellites or gives their precision: it is no altitude.
  latitude_ = numbers[ends_in_metres ? 0 : 1];
  longitude_ = numbers[ends_in_metres ? 1 : 0];
  if (std::abs(*latitude_) > 90 && std::abs(*longitude_) <= 90) std::swap(latitude_, longitude_);
  return true;
}

bool CueText::read_compass_tuple(std::string_view rest) {
  const std::size_t end = rest.substr(0, 100).find(')');
  if (end == std::string_view::npos) return false;
  is_autels_ = true;
  std::optional<double> latitude;
  std::optional<double> longitude;
  for (std::string_view part : text::split(rest.substr(0, end), ',')) {
    part = text::trimmed(part);
    const char side = part.find(':') == 1 ? part.front() : '\0';
    if (side != 0) part = text::trimmed(part.substr(2));
    if (side != 0 && says_unknown(part)) {
      lacks_fix_ = true;
      return true;
    }
    const std::optional<double> number = text::take_number(part);
    if (side == 0) {
      // A third number with no unit may be in feet, and one before the last is a decimal comma.
      if (!latitude || !longitude) return false;
      if (text::trimmed(part) == "m") absolute_altitude_ = number;
    } else if (number && part.empty() &&
               std::string_view("nsew").find(side) != std::string_view::npos) {
      (side == 'n' || side == 's' ? latitude : longitude) =
          side == 's' || side == 'w' ? -std::abs(*number) : *number;
    }
  }
  latitude_ = latitude;
  longitude_ = longitude;
  return latitude && longitude;
}

std::optional<media::Position> CueText::position() const {
  if (is_damaged_ || !latitude_ || !longitude_) return std::nullopt;
  return media::Position{*latitude_, *longitude_,
                         absolute_altitude_ ? absolute_altitude_ : altitude_};
}

/// Returns what is wrong with the cue, if anything.
std::optional<std::string> add_cue(FlightLog& log, ZoomTracker& zoom, double seconds,
                                   const CueText& cue) {
  log.add_camera(seconds, zoom.with_zoom(cue.camera()));
  if (cue.clock()) log.add_clock(seconds, *cue.clock(), false);
  if (cue.is_autels()) log.bridge_no_gaps();
  if (cue.lacks_fix()) log.add_no_fix(seconds);
  const std::optional<media::Position> position = cue.position();
  if (!position || log.add_position(seconds, *position)) return std::nullopt;
  return fmt::format("latitude {} and longitude {} are not on Earth", position->latitude,
                     position->longitude);
}

/// Takes a cue's whole text, and calls `report` with whatever is wrong in it.
template <typename Report>
void add_text(FlightLog& log, ZoomTracker& zoom, double seconds, std::string_view written,
              const Report& report) {
  std::string lines = text::normalized(written);
  // SubStation writes the end of a line so.
  for (std::size_t at = 0; (at = lines.find("\\N", at)) != std::string::npos;)
    lines.replace(at, 2, " \n");
  CueText cue;
  for (std::string_view rest = lines; !rest.empty();) {
    if (const auto problem = cue.read_line(text::take_line(rest))) report(*problem);
  }
  if (const auto problem = add_cue(log, zoom, seconds, cue)) report(*problem);
}

/// Cues are told apart by their counters and timing lines, since editors add and drop blank lines.
class SrtParser {
 public:
  FlightLog parse(LineReader& lines) && {
    for (int number = 1; const std::optional<std::string_view> written = lines.next(); ++number) {
      const std::string plain = text::with_plain_signs(*written);
      const std::string_view line = text::trimmed(plain);
      if (line.empty()) continue;
      if (text::is_digits(line)) {
        end_cue();
      } else if (line.find("-->") != std::string_view::npos) {
        end_cue();
        read_timing(line, number);
      } else {
        report(number, cue_.text.read_line(line));
        if (cue_.position_line == 0 && cue_.text.position()) cue_.position_line = number;
      }
    }
    end_cue();
    return std::move(log_);
  }

 private:
  struct Cue {
    CueText text;
    std::optional<double> start;
    int position_line = 0;
  };

  void report(int line_number, const std::optional<std::string>& problem) {
    if (problem) log_.add_problem(fmt::format("line {}: {}", line_number, *problem));
  }

  void read_timing(std::string_view line, int number) {
    std::string_view rest = line;
    cue_.start = take_time_of_day(rest);
    if (cue_.start && text::trimmed(rest).starts_with("-->")) return;
    cue_.start.reset();
    report(number, fmt::format("could not read the time in '{}'", text::excerpt(line)));
  }

  void end_cue() {
    Cue cue = std::exchange(cue_, {});
    if (const std::optional<double> clock = cue.text.clock()) {
      if (cue.start || !clock_at_start_) clock_at_start_ = *clock - cue.start.value_or(0);
      if (!cue.start) cue.start = *clock - *clock_at_start_;
    }
    if (cue.start) {
      report(cue.position_line, add_cue(log_, zoom_, *cue.start, cue.text));
    } else if (cue.position_line != 0) {
      report(cue.position_line, "this position has neither a timing line nor a date");
    }
  }

  FlightLog log_;
  ZoomTracker zoom_;
  Cue cue_;
  std::optional<double> clock_at_start_;  ///< of the video
};

}  // namespace

FlightLog parse_srt(LineReader lines) { return SrtParser().parse(lines); }

FlightLog parse_substation(LineReader lines) {
  FlightLog log;
  ZoomTracker zoom;
  media::EventFormat format;
  for (int number = 1; const std::optional<std::string_view> line = lines.next(); ++number) {
    const auto report = [&](const std::string& problem) {
      log.add_problem(fmt::format("line {}: {}", number, problem));
    };
    const std::size_t colon = line->find(':');
    if (colon == std::string_view::npos) continue;
    const std::string kind = media::folded(line->substr(0, colon));
    const std::string_view event = line->substr(colon + 1);
    if (kind == "format") format.read(text::split(event, ','));
    if (kind != "dialogue") continue;
    if (const std::optional<media::CueTimes> times = format.times_of(text::split(event, ','))) {
      add_text(log, zoom, static_cast<double>(times->start) / 1000, event, report);
    } else {
      report(fmt::format("could not read the time in '{}'", text::excerpt(*line)));
    }
  }
  return log;
}

FlightLog parse_subtitles(std::span<const Payload> cues) {
  ZoomTracker zoom;
  return read_each(cues, [&](const Payload& cue, FlightLog& log) {
    add_text(log, zoom, cue.seconds, cue.bytes, [&](const std::string& problem) {
      log.add_problem(fmt::format("at {:.3f} s: {}", cue.seconds, problem));
    });
  });
}

}  // namespace framepipe::decode::telemetry
