#pragma once

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <string>

#include "media/output_tag.h"

namespace framepipe {

inline std::string to_lower(std::string text) {
  std::transform(text.begin(), text.end(), text.begin(),
                 [](unsigned char letter) { return std::tolower(letter); });
  return text;
}

inline std::string lower_extension(const std::filesystem::path& path) {
  return to_lower(path.extension().string());
}

/// `a, b, c`
template <typename Range>
std::string comma_list(const Range& items) {
  std::string list;
  for (const auto& item : items) list.append(list.empty() ? "" : ", ").append(item);
  return list;
}

inline std::string versioned_output_tag() {
  return std::string(kOutputTag) + " " FRAMEPIPE_VERSION;
}

}  // namespace framepipe
