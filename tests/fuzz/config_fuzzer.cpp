// The input is a config, then any number of lines `--set KEY=VALUE`, and then perhaps `--add
// STAGE`.

#include <cstdint>
#include <cstdlib>

#include "core/log.h"
#include "framepipe/error.h"
#include "pipeline/config/config.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace framepipe;
  constexpr std::string_view kFlag = "\n--set ";
  constexpr std::string_view kAdd = "\n--add ";
  std::string_view text(reinterpret_cast<const char*>(data), size);
  // The lut stage opens the file that it names, which must not be one of the machine's.
  if (text.find_first_of("/\\") != std::string_view::npos) return 0;

  log::set_writer([](log::Level, std::string_view) {});
  try {
    pipeline::ConfigChanges changes;
    if (const std::size_t at = text.rfind(kAdd); at != std::string_view::npos) {
      changes.added_stages.emplace_back(text.substr(at + kAdd.size()));
      text = text.substr(0, at);
    }
    for (std::size_t at = 0; (at = text.rfind(kFlag)) != std::string_view::npos;) {
      changes.overrides.insert(changes.overrides.begin(),
                               pipeline::parse_override(text.substr(at + kFlag.size())));
      text = text.substr(0, at);
    }
    if (pipeline::parse_config(text, {.name = "fuzz.yaml"}, changes).outputs.empty()) std::abort();
  } catch (const UsageError&) {
    return 0;
  }
  return 0;
}
