#include "pipeline/config/config.h"

#include <fmt/core.h>
#include <algorithm>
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

void refuse_output_keys(const ConfigNode& root) {
  for (const Parameter& key : output_keys()) {
    if (const ConfigNode* stray = root.find(key.name)) {
      stray->fail(fmt::format("{0} is an output's key, as in `outputs: [{{{0}: {1:.60}}}]`",
                              key.name,
                              stray->is(ConfigNode::Kind::kScalar) ? stray->text : "..."));
    }
  }
}

Settings read_settings(const ConfigNode& root) {
  refuse_output_keys(root);
  const Arguments keys = read_arguments(root, "the config", setting_keys(),
                                        {kChainKey.name, kOutputsKey.name, kCameraKey.name});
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
  if (keys.text("latency") == "low") settings.live.latency = decode::Latency::kLow;
  if (keys.text("latency") == "normal") settings.live.latency = decode::Latency::kNormal;
  settings.live.idle_timeout = optional_number<double>(keys, "idle_timeout");
  settings.live.max_backlog = keys.number("max_backlog");
  if (keys.has("device")) {
    settings.devices.assign(keys.list("device").begin(), keys.list("device").end());
  }
  return settings;
}

media::GivenCamera read_camera(const ConfigNode& root) {
  const ConfigNode* map = root.find(kCameraKey.name);
  if (map == nullptr) return {};
  const Arguments keys = read_arguments(*map, kCameraKey.name, camera_keys());
  const auto name = [&](const std::string& key) {
    std::string value(keys.has(key) ? text::trimmed(keys.text(key)) : "");
    if (!media::is_camera_name(value)) {
      map->find(key)->fail(fmt::format("{} must be at most {} ASCII characters, to fit in EXIF",
                                       key, media::kLongestCameraName));
    }
    return value;
  };
  return {{name("make"), name("model")},
          {.focal_length_35mm = optional_number<float>(keys, "focal_length_35mm"),
           .f_number = optional_number<float>(keys, "f_number"),
           .exposure_seconds = optional_number<float>(keys, "exposure_time"),
           .iso = optional_number<float>(keys, "iso")}};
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

/// Stages are added after the last override that replaces the whole chain, which would undo them,
/// and before the rest, which may set their parameters.
void apply_changes(ConfigNode& root, const ConfigChanges& changes) {
  if (changes.output_path) retarget_output(root, *changes.output_path);
  const std::vector<Override>& overrides = changes.overrides;
  const auto rest = std::find_if(overrides.rbegin(), overrides.rend(), [](const Override& change) {
                      return canonical_name(change.key) == kChainKey.name;
                    }).base();
  for (const Override& change : std::span(overrides.begin(), rest)) apply_override(root, change);
  for (const std::string& stage : changes.added_stages) add_stage(root, stage);
  for (const Override& change : std::span(rest, overrides.end())) apply_override(root, change);
}

}  // namespace

Config parse_config(std::string_view text, Origin origin, const ConfigChanges& changes) {
  Config config{.name = std::filesystem::path(origin.name).stem()};
  ConfigNode root = parse_yaml(text, std::move(origin));
  if (!root.is(ConfigNode::Kind::kMap))
    root.fail("a config is a map with keys such as chain and outputs");
  apply_changes(root, changes);

  config.settings = read_settings(root);
  config.chain = read_chain(root);
  config.outputs = read_outputs(root, config.chain, changes.output_path);
  const media::GivenCamera camera = read_camera(root);
  for (OutputConfig& output : config.outputs) output.encoding.camera = camera;
  return config;
}

Config load_config(const std::string& name, const ConfigChanges& changes) {
  namespace fs = std::filesystem;
  const fs::path path = name;
  std::error_code ignored;
  // A folder of results is often named after its preset.
  const bool is_file = fs::exists(path, ignored) && !fs::is_directory(path, ignored);
  if (is_file || path.has_extension() || path.has_parent_path()) {
    Config config = parse_config(read_config_file(path), {path, path.parent_path()}, changes);
    config.file = path;
    return config;
  }
  const std::string wanted = canonical_name(name);
  for (const Preset& preset : all_presets())
    if (preset.name == wanted) return parse_config(preset.text, {.name = wanted}, changes);
  if (stages::find_stage(wanted) != nullptr)
    return parse_config("chain: [" + wanted + "]", {.name = wanted, .has_lines = false}, changes);

  std::vector<std::string_view> known = names_of(all_presets());
  for (const stages::Stage& stage : stages::all_stages())
    if (std::count(known.begin(), known.end(), stage.name) == 0) known.push_back(stage.name);
  throw UsageError(unknown_name("config file, preset or stage", name, known));
}

std::string_view Preset::summary() const { return text::trimmed(text.substr(1, text.find('\n'))); }

std::span<const Preset> all_presets() {
  static constexpr Preset kPresets[] = {
#include "presets.inc"
  };
  return kPresets;
}

const Preset& find_preset(std::string_view name) {
  return find_named(all_presets(), name, "preset");
}

}  // namespace framepipe::pipeline
