#include "pipeline/config/presets.h"

#include "core/text.h"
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
  return find_named(all_presets(), name, what);
}

}  // namespace framepipe
