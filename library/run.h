#pragma once

#include <functional>
#include <stop_token>
#include <string_view>
#include <vector>

#include "framepipe/run.h"
#include "pipeline/command/flags.h"

/// The public `run` and `split_run`, for a command line in place of a RunRequest. They serve
/// `framepipe-ray`, and are not installed.
namespace framepipe::library {

using RecordHandler = std::function<void(std::string_view json)>;

std::vector<RunResult> run_command_line(const pipeline::RunArguments& line,
                                        const std::stop_token& stop,
                                        const RecordHandler& on_record);

std::vector<RunPart> split_command_line(const pipeline::RunArguments& line);

}  // namespace framepipe::library
