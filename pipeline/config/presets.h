#pragma once

#include <span>
#include <string_view>

namespace framepipe {

/// A file of configs/, built into the library.
struct Preset {
  std::string_view name;
  std::string_view text;

  /// The comment on its first line.
  std::string_view summary() const;
};

std::span<const Preset> all_presets();

/// In any letter case. Throws a UsageError, which calls the name a `what`, if there is none.
const Preset& find_preset(std::string_view name, std::string_view what = "preset");

}  // namespace framepipe
