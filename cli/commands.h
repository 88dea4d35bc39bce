#pragma once

#include <optional>
#include <string>

#include "cli/command_line.h"
#include "cli/console.h"

namespace framepipe::cli {

/// Returns the exit status, or ends the process with it. The other commands throw unless they
/// succeed.
int run_command(const CommandLine& line, Console& console);

void check_command(const CommandLine& line);
void preview_command(const CommandLine& line);
void stages_command(const std::optional<std::string>& name);
void presets_command(const std::optional<std::string>& name);
void info_command();

}  // namespace framepipe::cli
