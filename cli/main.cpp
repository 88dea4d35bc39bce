#include <cstdlib>
#include <exception>

#include "cli/commands.h"
#include "cli/completion/completion.h"
#include "core/log.h"
#include "core/text.h"
#include "pipeline/command/results.h"
#include "pipeline/config/schema.h"

namespace framepipe::cli {
namespace {

int dispatch(const CommandLine& line, Console& console) {
  log::set_level(line.log_level);
  switch (line.command) {
    case Command::kRun:
      return run_command(line, console);
    case Command::kCheck:
      check_command(line);
      break;
    case Command::kPreview:
      preview_command(line);
      break;
    case Command::kStages:
      stages_command(line.name);
      break;
    case Command::kPresets:
      presets_command(line.name);
      break;
    case Command::kInfo:
      info_command();
      break;
    case Command::kSchema:
      print(pipeline::config_schema());
      break;
    case Command::kCompletion:
      print(text::trimmed(completion_script(*line.name)));
      break;
    case Command::kComplete:
      print(complete(program_syntax(), line.run.inputs).lines());
      break;
  }
  return pipeline::kExitDone;
}

int run_program(int argc, char** argv) {
  setenv("SVT_LOG", "0", 0);  // or SVT-AV1 prints its settings on standard error
  Console console;
  try {
    const std::optional<CommandLine> line = parse_command_line(argc, argv);
    return line ? dispatch(*line, console) : pipeline::kExitDone;
  } catch (const UsageError& error) {
    log::write(log::Level::kError, error.what());
    return pipeline::kExitUsage;
  } catch (const std::exception& error) {
    log::write(log::Level::kError, error.what());
    return pipeline::kExitFailed;
  }
}

}  // namespace
}  // namespace framepipe::cli

int main(int argc, char** argv) { return framepipe::cli::run_program(argc, argv); }
