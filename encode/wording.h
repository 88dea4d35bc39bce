#pragma once

#include <filesystem>
#include <string>

#include "core/text.h"
#include "media/output_tag.h"

namespace framepipe {

inline std::string lower_extension(const std::filesystem::path& path) {
  return text::lower_case(path.extension().string());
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
