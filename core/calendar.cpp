#include "core/calendar.h"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace framepipe {
namespace {

constexpr std::string_view kDigits = "0123456789";

/// Takes one of `marks` off the front of `text`.
bool take_mark(std::string_view& text, std::string_view marks) {
  if (text.empty() || marks.find(text.front()) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

/// Takes from 1 to `most` digits.
bool take_digits(std::string_view& text, std::size_t most, int& number) {
  const std::size_t count =
      std::min({text.substr(0, most).find_first_not_of(kDigits), most, text.size()});
  number = 0;
  for (const char digit : text.substr(0, count)) number = 10 * number + (digit - '0');
  text.remove_prefix(count);
  return count > 0;
}

std::optional<double> date_and_time_at(std::string_view text) {
  int year = 0;
  int month = 0;
  int day = 0;
  const bool has_date = take_digits(text, 4, year) && take_mark(text, "-./") &&
                        take_digits(text, 2, month) && take_mark(text, "-./") &&
                        take_digits(text, 2, day) && take_mark(text, " Tt");
  if (!has_date) return std::nullopt;
  const std::optional<double> midnight = start_of_day(year, month, day);
  const std::optional<double> time = take_time_of_day(text);
  if (!midnight || !time) return std::nullopt;
  return *midnight + *time;
}

}  // namespace

std::optional<double> take_time_of_day(std::string_view& text) {
  int hours = 0;
  int minutes = 0;
  int seconds = 0;
  const bool has_time = take_digits(text, 4, hours) && take_mark(text, ":") &&
                        take_digits(text, 2, minutes) && take_mark(text, ":") &&
                        take_digits(text, 2, seconds);
  if (!has_time || minutes > 59 || seconds > 60) return std::nullopt;
  double time = hours * 3600.0 + minutes * 60.0 + seconds;
  if (take_mark(text, ".,")) {
    const std::size_t length = text.size();
    int fraction = 0;
    take_digits(text, 9, fraction);
    time += fraction / std::pow(10.0, length - text.size());
  }
  return time;
}

std::optional<double> find_date_and_time(std::string_view text) {
  for (; !text.empty(); text.remove_prefix(1)) {
    if (text.front() != '1' && text.front() != '2') continue;
    if (const std::optional<double> moment = date_and_time_at(text)) return moment;
  }
  return std::nullopt;
}

std::optional<double> start_of_day(int year, int month, int day) {
  namespace chrono = std::chrono;
  const chrono::year_month_day date = chrono::year(year) / month / day;
  if (year < 1970 || !date.ok()) return std::nullopt;
  return chrono::duration<double>(chrono::sys_days(date).time_since_epoch()).count();
}

}  // namespace framepipe
