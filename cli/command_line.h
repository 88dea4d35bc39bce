#pragma once

#include <optional>
#include <string>

#include "cli/syntax.h"
#include "core/log.h"
#include "pipeline/run.h"

namespace framepipe::cli {

enum class Command {
  kRun,
  kCheck,
  kPreview,
  kStages,
  kPresets,
  kInfo,
  kSchema,
  kCompletion,
  kComplete
};

/// What the user typed.
struct CommandLine {
  Command command = Command::kRun;
  std::string config;
  ConfigChanges changes;
  RunOptions run;
  std::optional<std::string> stats_path;
  std::optional<std::string> report_path;
  std::optional<std::string> name;  ///< of the stage, the preset or the shell
  std::optional<std::string> preview_path;
  log::Level log_level = log::Level::kInfo;
};

/// Empty if it has printed the help or the version that was asked for. Throws a UsageError.
std::optional<CommandLine> parse_command_line(int argc, const char* const* argv);

/// What `parse_command_line` takes, less what the help hides.
Syntax program_syntax();

}  // namespace framepipe::cli
