#pragma once

#include "cli/command_line.h"
#include "cli/console.h"

namespace framepipe::cli {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitUsage = 2;
inline constexpr int kExitDamaged = 3;

/// Returns the exit status, or ends the process with it. The other commands throw unless they
/// succeed.
int run_command(const CommandLine& line, Console& console);

void check_command(const CommandLine& line);
void preview_command(const CommandLine& line);
void stages_command(const std::optional<std::string>& name);
void presets_command(const std::optional<std::string>& name);
void info_command();

}  // namespace framepipe::cli
