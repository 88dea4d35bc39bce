#include "pipeline/config/names.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "core/text.h"

namespace framepipe::pipeline {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == to[i - 1] ? 0 : 1);
      diagonal = std::exchange(row[i], std::min({replaced, row[i] + 1, row[i - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string canonical_name(std::string_view name) {
  std::string canonical = text::lower_case(text::trimmed(name));
  std::replace(canonical.begin(), canonical.end(), '-', '_');
  return canonical;
}

std::string unknown_name(std::string_view what, std::string_view name,
                         std::span<const std::string_view> known) {
  constexpr std::size_t kLongestShown = 60;
  name = name.substr(0, kLongestShown);
  if (known.empty()) return fmt::format("unknown {} '{}': there are none", what, name);
  const std::string wanted = canonical_name(name);
  const auto nearest = std::min_element(known.begin(), known.end(), [&](auto left, auto right) {
    return edit_distance(wanted, left) < edit_distance(wanted, right);
  });
  return fmt::format("unknown {} '{}'; the nearest is '{}' (allowed: {})", what, name, *nearest,
                     text::join(known));
}

}  // namespace framepipe::pipeline
