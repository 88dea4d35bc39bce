#pragma once

#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "decode/input.h"
#include "pipeline/config/chain.h"
#include "pipeline/config/outputs.h"
#include "pipeline/config/overrides.h"

/// A whole config, read from a file, from text or from a preset.
namespace framepipe::pipeline {

/// How to run. A setting that is empty is chosen from the input and the machine.
struct Settings {
  std::optional<Backend> backend;
  decode::DecoderChoice decoder = decode::DecoderChoice::kAuto;
  std::vector<int> devices;
  std::optional<int> batch;
  std::optional<int> streams;
  std::optional<int> threads;
  std::optional<int> jobs;
  std::size_t max_memory = kNoMemoryLimit;
  decode::LiveOptions live;
};

/// A config that has passed every check that needs no input.
struct Config {
  std::string name;            ///< what `{config}` stands for
  std::filesystem::path file;  ///< empty unless it was read from one
  Settings settings;
  Chain chain;
  std::vector<OutputConfig> outputs;  ///< at least one
};

/// What the command line changes in a config.
struct ConfigChanges {
  std::vector<Override> overrides;
  std::vector<std::string> added_stages;   ///< each as `--add` takes it
  std::optional<std::string> output_path;  ///< of the only output
};

/// Reads the file of that name, or else the preset, or else makes a chain of that one stage. Throws
/// a UsageError.
Config load_config(const std::string& name, const ConfigChanges& changes = {});

/// Reads YAML (and so JSON) text. Throws a UsageError.
Config parse_config(std::string_view text, Origin origin, const ConfigChanges& changes = {});

/// A file of configs/, built into the library.
struct Preset {
  std::string_view name;
  std::string_view text;

  /// The comment on its first line.
  std::string_view summary() const;
};

std::span<const Preset> all_presets();

/// Finds a preset by its name, in any letter case. Throws a UsageError if there is none.
const Preset& find_preset(std::string_view name);

}  // namespace framepipe::pipeline
