#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/text.h"

namespace framepipe {

bool is_digits(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

template <typename Range>
std::string join(const Range& parts, std::string_view separator = ", ") {
  std::string joined;
  std::string_view before;
  for (const auto& part : parts) {
    joined.append(before).append(part);
    before = separator;
  }
  return joined;
}

/// `1 frame`, `2 frames`.
std::string counted(long long count, std::string_view noun);

/// The spelling that names are compared in: `Max-Memory` is `max_memory`.
std::string canonical_name(std::string_view name);

/// Says that `name` is no known `what`, with the nearest of `known` and then all of them.
std::string unknown_name(std::string_view what, std::string_view name,
                         std::span<const std::string_view> known);

}  // namespace framepipe
