#include "pipeline/config/quantities.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.h"

namespace framepipe::pipeline {

std::optional<double> parse_number(std::string_view text) {
  text = text::trimmed(text);
  const std::optional<double> number = text::take_number(text);
  return text.empty() ? number : std::nullopt;
}

std::optional<double> parse_time(std::string_view text) {
  text = text::trimmed(text);
  if (text.ends_with('s')) text.remove_suffix(1);
  const std::vector<std::string_view> fields = text::split(text, ':');
  if (fields.size() > 3) return std::nullopt;
  double seconds = 0;
  for (std::size_t i = 0; i < fields.size(); ++i) {
    const std::optional<double> field = parse_number(fields[i]);
    const bool is_last = i + 1 == fields.size();
    if (!field || *field < 0 || (i > 0 && *field >= 60) ||
        (!is_last && !text::is_digits(fields[i]))) {
      return std::nullopt;
    }
    seconds = 60 * seconds + *field;
  }
  return seconds;
}

std::optional<double> parse_scaled(std::string_view text, double step) {
  if (const std::optional<double> plain = parse_number(text)) return plain;
  constexpr std::string_view kPrefixes = "kmgt";
  constexpr std::array<std::string_view, 7> kUnits{"", "b", "i", "ib", "bps", "b/s", "bit/s"};
  const std::string lower = text::lower_case(text::trimmed(text));
  const std::size_t prefix = lower.find_first_of(kPrefixes);
  if (prefix == std::string::npos) return std::nullopt;
  const std::optional<double> number = parse_number(lower.substr(0, prefix));
  if (!number || std::count(kUnits.begin(), kUnits.end(), lower.substr(prefix + 1)) == 0) {
    return std::nullopt;
  }
  return std::round(*number * std::pow(step, kPrefixes.find(lower[prefix]) + 1));
}

}  // namespace framepipe::pipeline
