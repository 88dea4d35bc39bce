#include "library/requests.h"

#include <fmt/core.h>

#include <utility>

#include "pipeline/config/arguments.h"
#include "pipeline/config/keys.h"
#include "pipeline/stats.h"

namespace framepipe::library {

Config read_config(const ConfigSource& source, std::optional<std::string> output_path) {
  ConfigChanges changes{.output_path = std::move(output_path)};
  for (const std::string& assignment : source.set) {
    changes.overrides.push_back(parse_override(assignment));
  }
  if (!source.text) return load_config(source.name, changes);
  const bool has_lines = source.text->find('\n') != std::string::npos;
  return parse_config(*source.text, {.name = source.name, .has_lines = has_lines}, changes);
}

Config read_config_without_outputs(const ConfigSource& source) {
  Config config = read_config(source);
  config.outputs = {{.level_sigmas = check_chain(config.chain)}};
  return config;
}

void check_timing(const Trim& trim, double fps) {
  const auto check = [](std::string_view name, std::optional<double> value) {
    if (value) read_value(fmt::format("{}", *value), "the request", key_named(input_keys(), name));
  };
  check("fps", fps);
  check("start", trim.start_seconds);
  check("duration", trim.duration_seconds);
  check("frames", trim.frames);
}

RunResult to_result(const Summary& summary) {
  RunResult result{.input = summary.input,
                   .status = summary.status,
                   .error = summary.error_naming_input(),
                   .failure = summary.failure,
                   .frames = summary.frames,
                   .seconds = summary.seconds,
                   .json = summary_json(summary)};
  for (const OutputSummary& output : summary.outputs) result.outputs.emplace_back(output.path);
  return result;
}

}  // namespace framepipe::library
