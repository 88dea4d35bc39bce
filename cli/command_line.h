#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/log.h"
#include "pipeline/command/flags.h"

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
struct CommandLine : pipeline::RunArguments {
  Command command = Command::kRun;
  std::optional<std::string> name;  ///< of the stage, the preset or the shell
  std::optional<std::string> preview_path;
};

/// Empty if it has printed the help or the version that was asked for. Throws a UsageError.
std::optional<CommandLine> parse_command_line(int argc, const char* const* argv);

struct OptionSyntax {
  std::vector<std::string> flags;  ///< with their dashes
  std::string value_name;          ///< empty if it takes no value
  std::string help;
};

/// What the program, or one of its commands, can be given.
struct Syntax {
  std::string name;
  std::string help;
  std::vector<OptionSyntax> options;
  std::vector<std::string> positionals;  ///< their value names
  bool takes_inputs = false;             ///< after the positionals
  std::vector<Syntax> commands;
};

/// The commands and options that the help lists, for shell completion.
Syntax program_syntax();

}  // namespace framepipe::cli
