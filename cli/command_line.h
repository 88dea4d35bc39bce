#pragma once

#include <optional>
#include <string>

#include "core/log.h"
#include "pipeline/run.h"

namespace framepipe::cli {

enum class Command { kRun, kCheck, kPreview, kStages, kPresets, kInfo };

/// What the user typed.
struct CommandLine {
  Command command = Command::kRun;
  std::string config;
  ConfigChanges changes;
  RunOptions run;
  std::optional<std::string> stats_path;
  std::optional<std::string> report_path;
  std::optional<std::string> name;  ///< of the stage or the preset to show

  std::optional<std::string> preview_path;
  log::Level log_level = log::Level::kInfo;
};

/// Empty if it has printed the help or the version that was asked for. Throws a UsageError.
std::optional<CommandLine> parse_command_line(int argc, const char* const* argv);

}  // namespace framepipe::cli
