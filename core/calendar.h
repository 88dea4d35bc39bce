#pragma once

#include <optional>
#include <string_view>

namespace framepipe {

/// Takes `1:02:03`, with any fraction after a point or a comma, off the front of `text`, and gives
/// it in seconds.
std::optional<double> take_time_of_day(std::string_view& text);

/// The first date and time in `text`, such as `2022-08-07 13:40:40,774` or `2017.8.5 14:11:51`, in
/// seconds since 1970. The text has no time zone, so it is read as if it were UTC.
std::optional<double> find_date_and_time(std::string_view text);

/// The start of that day in seconds since 1970; empty if there is no such day.
std::optional<double> start_of_day(int year, int month, int day);

}  // namespace framepipe
