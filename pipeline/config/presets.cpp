#include "pipeline/config/presets.h"

#include <vector>

#include "core/text.h"
#include "framepipe/error.h"
#include "pipeline/config/names.h"

namespace framepipe {

std::string_view Preset::summary() const { return text::trimmed(text.substr(1, text.find('\n'))); }

std::span<const Preset> all_presets() {
  static constexpr Preset kPresets[] = {
#include "presets.inc"
  };
  return kPresets;
}

const Preset& find_preset(std::string_view name, std::string_view what) {
  std::vector<std::string_view> names;
  for (const Preset& preset : all_presets()) {
    if (preset.name == canonical_name(name)) return preset;
    names.push_back(preset.name);
  }
  throw UsageError(unknown_name(what, name, names));
}

}  // namespace framepipe
