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
#include "pipeline/config/limits.h"
#include "pipeline/config/names.h"
#include "pipeline/config/path_template.h"
#include "pipeline/config/presets.h"
#include "pipeline/config/yaml.h"

namespace framepipe {
namespace {

template <typename Number>
std::optional<Number> optional_number(const Arguments& arguments, const std::string& name) {
  if (!arguments.has(name)) return std::nullopt;
  return static_cast<Number>(arguments.number(name));
}

std::optional<std::string> optional_name(const Arguments& arguments, const std::string& name) {
  if (!arguments.has(name)) return std::nullopt;
  return text::lower_case(text::trimmed(arguments.text(name)));
}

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
  if (keys.text("decoder") == "software") settings.decoder = DecoderChoice::kSoftware;
  if (keys.text("decoder") == "nvdec") settings.decoder = DecoderChoice::kNvdec;
  if (keys.has("device")) {
    settings.devices.assign(keys.list("device").begin(), keys.list("device").end());
  }
  return settings;
}

Chain read_chain_of(const ConfigNode& owner) {
  const ConfigNode* list = owner.find("chain");
  return list != nullptr ? read_chain(*list) : Chain();
}

std::map<std::string, std::string> read_encoder_options(const ConfigNode* map) {
  std::map<std::string, std::string> options;
  if (map == nullptr || map->is(ConfigNode::Kind::kNull)) return options;
  if (!map->is(ConfigNode::Kind::kMap)) map->fail("options must be a map, as in {tune: film}");
  for (const ConfigNode& option : map->items) {
    if (!option.is(ConfigNode::Kind::kScalar)) {
      option.fail(fmt::format("the option '{}' must have a single value", option.key));
    }
    options[option.key] = option.text;
  }
  return options;
}

void check_output_path(const OutputConfig& output) {
  if (!output.path) {
    // The default is a video or, for a photo, an image; only `quality` can suit the second.
    const EncodeSettings& keys = output.encoding;
    return check_settings(
        keys.quality && !keys.codec ? "{stem}_{config}.jpg" : "{stem}_{config}.mp4", keys);
  }
  const PathTemplate path(*output.path);
  check_settings(*output.path, output.encoding);
  if (path.has(Placeholder::kSigma) && output.level_sigmas.empty()) {
    throw UsageError("{sigma} needs the levels of a pyramid");
  }
  if (path.has(Placeholder::kFrame) && output_kind(*output.path) != OutputKind::kImages) {
    throw UsageError("{frame} is for images, which have a file for each frame");
  }
  if (*output.path == "-" && output.level_sigmas.size() > 1) {
    throw UsageError("standard output takes one level; end the chain with mosaic to join them");
  }
}

OutputConfig read_output(const ConfigNode& node, const Chain& shared,
                         const std::optional<std::string>& path_flag) {
  const Arguments keys =
      read_arguments(node, "an output", output_keys(), {kOptionsKey.name, kOutputChainKey.name});
  OutputConfig output{.path = path_flag,
                      .chain = read_chain_of(node),
                      .encoding = {.codec = optional_name(keys, "codec"),
                                   .crf = optional_number<double>(keys, "crf"),
                                   .preset = optional_name(keys, "preset"),
                                   .bitrate = optional_number<std::int64_t>(keys, "bitrate"),
                                   .quality = optional_number<int>(keys, "quality"),
                                   .pixel_format = optional_name(keys, "pixel_format"),
                                   .options = read_encoder_options(node.find("options"))}};
  if (!path_flag && keys.has("path")) output.path = keys.text("path");
  output.level_sigmas = check_chain(shared, output.chain);
  try {
    check_output_path(output);
  } catch (const UsageError& error) {
    if (path_flag) throw UsageError(fmt::format("-o {}: {}", *path_flag, error.what()));
    node.fail(error.what());
  }
  return output;
}

std::vector<ConfigNode> output_nodes(const ConfigNode& root) {
  const ConfigNode* list = root.find("outputs");
  if (list != nullptr && !list->is(ConfigNode::Kind::kList) && !list->is(ConfigNode::Kind::kNull)) {
    list->fail("outputs must be a list, each starting with '- ', as in `- path: out.mp4`");
  }
  if (list == nullptr || list->items.empty()) return {ConfigNode{.origin = root.origin, .line = 1}};
  if (list->items.size() > kMaxOutputs) {
    list->fail(
        fmt::format("there are {} outputs, and the limit is {}", list->items.size(), kMaxOutputs));
  }
  return list->items;
}

/// An output's encoding keys are for its own kind of file, so they go if `-o` names another kind.
void retarget_output(ConfigNode& root, const std::string& path_flag) {
  ConfigNode* outputs = root.find("outputs");
  if (outputs == nullptr || outputs->items.size() != 1) return;
  ConfigNode& output = outputs->items.front();
  const ConfigNode* path = output.find("path");
  if (!output.is(ConfigNode::Kind::kMap) ||
      output_kind(path != nullptr ? path->text : "default.mp4") == output_kind(path_flag)) {
    return;
  }

  std::erase_if(output.items, [](const ConfigNode& member) {
    const std::string key = canonical_name(member.key);
    const auto is_key = [&](const Parameter& known) { return known.name == key; };
    return key == "options" || std::any_of(output_keys().begin(), output_keys().end(), is_key);
  });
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
  config.chain = read_chain_of(root);
  const std::vector<ConfigNode> outputs = output_nodes(root);
  if (changes.output_path && outputs.size() > 1) {
    throw UsageError(fmt::format("-o names the only output, but {} has {}; use --output-dir",
                                 root.origin->name, outputs.size()));
  }
  for (const ConfigNode& output : outputs) {
    config.outputs.push_back(read_output(output, config.chain, changes.output_path));
  }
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

}  // namespace framepipe
