#pragma once

#include "framepipe/run.h"
#include "pipeline/run.h"

/// Between the public types and the pipeline's.
namespace framepipe::library {

/// Throws a UsageError.
Config read_config(const ConfigSource& source, std::optional<std::string> output_path = {});

/// With, in place of its outputs, one that takes the shared chain's result.
Config read_config_without_outputs(const ConfigSource& source);

/// Throws a UsageError for a value that its flag would not take.
void check_timing(const Trim& trim, double fps);

RunResult to_result(const Summary& summary);

}  // namespace framepipe::library
