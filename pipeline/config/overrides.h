#pragma once

#include <string>
#include <string_view>

#include "pipeline/config/yaml.h"

namespace framepipe::pipeline {

/// A value that replaces the config's own.
struct Override {
  std::string key;     ///< `batch`, `clahe.clip`, `chain.0.sigma` or `outputs.0.crf`
  std::string value;   ///< YAML if it is in brackets or braces, else the text itself
  std::string source;  ///< for messages: `--batch`
};

/// From the `KEY=VALUE` of `--set`. Throws a UsageError.
Override parse_override(std::string_view assignment);

/// Edits a config before it is checked, so that the new value is checked as any other.
void apply_override(ConfigNode& root, const Override& change);

/// Appends the stage of `--add`, which is YAML, to the shared chain.
void add_stage(ConfigNode& root, const std::string& stage);

}  // namespace framepipe::pipeline
