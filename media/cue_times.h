#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/calendar.h"
#include "core/text.h"

/// The times in a sidecar, for those who read its cues and those who cut them.
namespace framepipe::media {

/// In milliseconds.
struct CueTimes {
  std::int64_t start;
  std::int64_t end;
};

inline std::optional<std::int64_t> take_milliseconds(std::string_view& text) {
  text = text::trimmed(text);
  const std::optional<double> seconds = take_time_of_day(text);
  return seconds ? std::optional(std::llround(*seconds * 1000)) : std::nullopt;
}

/// For comparing a SubStation name.
inline std::string folded(std::string_view name) {
  return text::lower_case(text::trimmed(text::with_plain_signs(name)));
}

/// Where a SubStation event has its times, among the fields that commas divide.
struct EventFormat {
  std::size_t start = 1;
  std::size_t end = 2;

  /// Styles have a `Format` line too, which names neither field.
  void read(const std::vector<std::string_view>& names) {
    for (std::size_t field = 0; field < names.size(); ++field) {
      if (folded(names[field]) == "start") start = field;
      if (folded(names[field]) == "end") end = field;
    }
  }

  std::optional<CueTimes> times_of(const std::vector<std::string_view>& fields) const {
    if (std::max(start, end) >= fields.size()) return std::nullopt;
    const auto time_at = [&](std::size_t field) {
      const std::string plain = text::with_plain_signs(fields[field]);
      std::string_view rest = plain;
      const std::optional<std::int64_t> time = take_milliseconds(rest);
      return rest.empty() ? time : std::nullopt;
    };
    const std::optional<std::int64_t> from = time_at(start);
    const std::optional<std::int64_t> to = time_at(end);
    return from && to ? std::optional(CueTimes{*from, *to}) : std::nullopt;
  }
};

}  // namespace framepipe::media
