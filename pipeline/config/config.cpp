#include "pipeline/config/config.h"

#include <fmt/core.h>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <utility>
#include "core/text.h"
#include "pipeline/config/arguments.h"
#include "pipeline/config/keys.h"
#include "pipeline/config/names.h"
#include "pipeline/config/yaml.h"

namespace framepipe::pipeline {
namespace {

Settings read_settings(const ConfigNode& root) {
  const Arguments keys =
      read_arguments(root, "the config", setting_keys(), {kChainKey.name, kOutputsKey.name});
  Settings settings{
      .batch = optional_number<int>(keys, "batch"),
      .streams = optional_number<int>(keys, "streams"),
      .threads = optional_number<int>(keys, "threads"),
      .jobs = optional_number<int>(keys, "jobs"),
      .max_memory = optional_number<std::size_t>(keys, "max_memory").value_or(kNoMemoryLimit)};
  if (keys.text("backend") == "cuda") settings.backend = Backend::kCuda;
  if (keys.text("backend") == "cpu") settings.backend = Backend::kCpu;
  if (keys.text("decoder") == "software") settings.decoder = decode::DecoderChoice::kSoftware;
  if (keys.text("decoder") == "nvdec") settings.decoder = decode::DecoderChoice::kNvdec;
  if (keys.has("device")) {
    settings.devices.assign(keys.list("device").begin(), keys.list("device").end());
  }
  return settings;
}

/// Stops one byte past the limit, so that a video given by mistake is refused at once.
std::string read_config_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(kMaxConfigBytes + 1, '\0');
  file.read(bytes.data(), std::ssize(bytes));
  if (!file.is_open() || file.bad()) {
    throw UsageError(fmt::format("cannot read the config {}: {}", path.string(), strerror(errno)));
  }
  bytes.resize(file.gcount());
  return bytes;
}

}  // namespace

Config parse_config(std::string_view text, Origin origin, const ConfigChanges& changes) {
  Config config{.name = std::filesystem::path(origin.name).stem()};
  ConfigNode root = parse_yaml(text, std::move(origin));
  if (!root.is(ConfigNode::Kind::kMap))
    root.fail("a config is a map with keys such as chain and outputs");
  if (changes.output_path) retarget_output(root, *changes.output_path);
  for (const Override& change : changes.overrides) apply_override(root, change);

  config.settings = read_settings(root);
  config.chain = read_chain(root);
  config.outputs = read_outputs(root, config.chain, changes.output_path);
  return config;
}

Config load_config(const std::string& file_or_preset, const ConfigChanges& changes) {
  namespace fs = std::filesystem;
  const fs::path path = file_or_preset;
  std::error_code ignored;
  // A folder of results is often named after its preset.
  const bool is_file = fs::exists(path, ignored) && !fs::is_directory(path, ignored);
  if (is_file || path.has_extension() || path.has_parent_path()) {
    Config config = parse_config(read_config_file(path), {path, path.parent_path()}, changes);
    config.file = path;
    return config;
  }
  const Preset& preset = find_preset(file_or_preset, "config file or preset");
  return parse_config(preset.text, {.name = std::string(preset.name)}, changes);
}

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

}  // namespace framepipe::pipeline
