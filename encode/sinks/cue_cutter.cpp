#include "encode/sinks/cue_cutter.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/text.h"
#include "media/cue_times.h"

namespace framepipe::encode {
namespace {

using media::CueTimes;
using media::take_milliseconds;

constexpr std::string_view kArrow = "-->";

/// The part of `cue` in `span`, from the span's start. Cameras round their cues' times, so one that
/// reaches only `slack` into the span is left out.
std::optional<CueTimes> part_in(CueTimes cue, TimeSpan span, std::int64_t slack) {
  const std::int64_t start = std::llround(span.start * 1000);
  const std::int64_t end = std::llround(span.end * 1000);
  if (cue.end <= start + slack || cue.start >= end - slack) return std::nullopt;
  return CueTimes{std::max(cue.start, start) - start, std::min(cue.end, end) - start};
}

/// Leaves in `line` what follows the times: a cue's place on the screen.
std::optional<CueTimes> take_timing(std::string_view& line) {
  const std::optional<std::int64_t> start = take_milliseconds(line);
  line = text::trimmed(line);
  if (!start || !line.starts_with(kArrow)) return std::nullopt;
  line.remove_prefix(kArrow.size());
  const std::optional<std::int64_t> end = take_milliseconds(line);
  return end ? std::optional(CueTimes{*start, *end}) : std::nullopt;
}

std::string clock_time(std::int64_t seconds, int hour_digits) {
  return fmt::format("{:0{}}:{:02}:{:02}", seconds / 3600, hour_digits, seconds / 60 % 60,
                     seconds % 60);
}

std::string subrip_time(std::int64_t milliseconds) {
  return fmt::format("{},{:03}", clock_time(milliseconds / 1000, 2), milliseconds % 1000);
}

std::string substation_time(std::int64_t milliseconds) {
  const std::int64_t hundredths = (milliseconds + 5) / 10;
  return fmt::format("{}.{:02}", clock_time(hundredths / 100, 1), hundredths % 100);
}

}  // namespace

CueCount cut_subrip(LineReader& lines, TimeSpan span, const LineConsumer& consume) {
  constexpr std::int64_t kSlack = 2;
  CueCount count;
  long long kept = 0;
  bool is_kept = false;
  std::string number;  // a line of digits, which is text unless a timing line follows
  while (const std::optional<std::string_view> line = lines.next()) {
    const std::string plain = text::with_plain_signs(*line);
    std::string_view rest = plain;
    if (const std::optional<CueTimes> times = take_timing(rest)) {
      ++count.timed;
      const std::optional<CueTimes> part = part_in(*times, span, kSlack);
      is_kept = part.has_value();
      if (part) {
        consume(std::to_string(++kept));
        consume(fmt::format("{} --> {}{}", subrip_time(part->start), subrip_time(part->end), rest));
      }
    } else if (!number.empty() && plain.find(kArrow) != std::string::npos) {
      ++count.unreadable;
      is_kept = false;
    } else {
      if (is_kept && !number.empty()) consume(number);
      if (text::is_digits(text::trimmed(plain))) {
        number = *line;
        continue;
      }
      if (is_kept) consume(*line);
    }
    number.clear();
  }
  if (is_kept && !number.empty()) consume(number);
  return count;
}

CueCount cut_substation(LineReader& lines, TimeSpan span, const LineConsumer& consume) {
  constexpr std::int64_t kSlack = 9;  // its times are in hundredths
  constexpr std::array<std::string_view, 6> kEvents{"dialogue", "comment", "picture",
                                                    "sound",    "movie",   "command"};
  CueCount count;
  media::EventFormat format;
  bool is_in_events = true;  // a file may lack its headings
  while (const std::optional<std::string_view> line = lines.next()) {
    const std::string_view label = line->substr(0, line->find(':'));
    const std::string kind = media::folded(label);
    if (kind.starts_with('[') && kind.ends_with(']')) is_in_events = kind == "[events]";
    if (!is_in_events || label.size() == line->size()) {
      consume(*line);
      continue;
    }
    std::vector<std::string_view> fields = text::split(line->substr(label.size() + 1), ',');
    if (kind == "format") format.read(fields);
    if (std::find(kEvents.begin(), kEvents.end(), kind) == kEvents.end()) {
      consume(*line);
      continue;
    }
    const std::optional<CueTimes> times = format.times_of(fields);
    ++(times ? count.timed : count.unreadable);
    if (const std::optional<CueTimes> part = times ? part_in(*times, span, kSlack) : std::nullopt) {
      const std::string start = substation_time(part->start);
      const std::string end = substation_time(part->end);
      fields[format.start] = start;
      fields[format.end] = end;
      const char* gap = std::min(format.start, format.end) == 0 ? " " : "";
      consume(fmt::format("{}:{}{}", label, gap, text::join(fields, ",")));
    }
  }
  return count;
}

}  // namespace framepipe::encode
