#include "decode/telemetry/dji_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/calendar.h"
#include "core/text.h"

namespace framepipe::telemetry {
namespace {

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

}  // namespace

std::optional<std::string> DjiText::read_line(std::string_view line) {
  if (!clock_) clock_ = find_date_and_time(line);
  const std::string lower = text::lower_case(line);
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

bool DjiText::read_tuple(std::string_view rest) {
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

std::optional<Position> DjiText::position() const {
  if (is_damaged_ || !latitude_ || !longitude_) return std::nullopt;
  return Position{*latitude_, *longitude_, absolute_altitude_ ? absolute_altitude_ : altitude_};
}

}  // namespace framepipe::telemetry
