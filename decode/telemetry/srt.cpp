#include "decode/telemetry/srt.h"

#include <fmt/core.h>

#include <utility>

#include "core/calendar.h"
#include "core/text.h"
#include "decode/telemetry/dji_text.h"

namespace framepipe::telemetry {
namespace {

/// Returns what is wrong with the cue, if anything.
std::optional<std::string> add_cue(FlightLog& log, double seconds, const DjiText& cue) {
  if (cue.clock()) log.add_clock(seconds, *cue.clock(), false);
  if (cue.lacks_fix()) log.add_no_fix(seconds);
  const std::optional<Position> position = cue.position();
  if (!position || log.add_position(seconds, *position)) return std::nullopt;
  return fmt::format("latitude {} and longitude {} are not on Earth", position->latitude,
                     position->longitude);
}

/// Cues are told apart by their counters and timing lines, since editors add and drop blank lines.
class SrtParser {
 public:
  FlightLog parse(std::string_view rest) && {
    for (int number = 1; !rest.empty(); ++number) {
      const std::string_view line = text::trimmed(text::take_line(rest));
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
    DjiText text;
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
      report(cue.position_line, add_cue(log_, *cue.start, cue.text));
    } else if (cue.position_line != 0) {
      report(cue.position_line, "this position has neither a timing line nor a date");
    }
  }

  FlightLog log_;
  Cue cue_;
  std::optional<double> clock_at_start_;  ///< of the video
};

}  // namespace

FlightLog parse_srt(std::string_view bytes) { return SrtParser().parse(text::normalized(bytes)); }

FlightLog parse_subtitles(std::span<const Payload> cues) {
  FlightLog log;
  for (const Payload& payload : cues) {
    const auto report = [&](const std::optional<std::string>& problem) {
      if (problem) log.add_problem(fmt::format("at {:.3f} s: {}", payload.seconds, *problem));
    };
    DjiText cue;
    const std::string lines = text::normalized(payload.bytes);
    for (std::string_view rest = lines; !rest.empty();)
      report(cue.read_line(text::take_line(rest)));
    report(add_cue(log, payload.seconds, cue));
  }
  return log;
}

}  // namespace framepipe::telemetry
