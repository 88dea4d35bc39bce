#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "decode/input.h"
#include "pipeline/config/chain.h"
#include "pipeline/config/outputs.h"
#include "pipeline/config/overrides.h"

namespace framepipe {

/// How to run. What is empty is chosen from the input and the machine.
struct Settings {
  std::optional<Backend> backend;
  DecoderChoice decoder = DecoderChoice::kAuto;
  std::vector<int> devices;
  std::optional<int> batch;
  std::optional<int> streams;
  std::optional<int> threads;
  std::optional<int> jobs;
  std::size_t max_memory = kNoMemoryLimit;
};

/// A config in which all that can be checked with no input has been.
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
  std::optional<std::string> output_path;  ///< of the only output
};

/// Reads the file of that name or, if there is none, the preset. Throws a UsageError.
Config load_config(const std::string& file_or_preset, const ConfigChanges& changes = {});

/// Reads YAML (and so JSON) text. Throws a UsageError.
Config parse_config(std::string_view text, Origin origin, const ConfigChanges& changes = {});

}  // namespace framepipe
