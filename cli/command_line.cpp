#include "cli/command_line.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>

#include "cli/completion/scripts.h"
#include "core/text.h"
#include "pipeline/config/arguments.h"
#include "pipeline/config/keys.h"
#include "pipeline/config/names.h"

namespace framepipe::cli {
namespace {

using TextHandler = std::function<void(const std::string&)>;

CLI::Option* add_text(CLI::App& app, const std::string& flag, const std::string& type_name,
                      const std::string& help, const TextHandler& take) {
  return app.add_option_function<std::string>(flag, take, help)
      ->type_name(type_name)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

std::string value_name_of(const Parameter& key) {
  switch (key.type) {
    case ValueType::kChoice:
      return text::join(key.choices, "|");
    case ValueType::kIntegerList:
      return "N[,N...]";
    case ValueType::kBytes:
      return "SIZE";
    case ValueType::kTime:
      return "TIME";
    default:
      return "N";
  }
}

/// A flag that takes a number, read and checked as a config's would be.
void add_number(CLI::App& app, const Parameter& key, const std::function<void(double)>& take) {
  const std::string flag = fmt::format("--{}", key.name);
  add_text(app, flag, value_name_of(key), std::string(key.help),
           [=](const std::string& text) { take(std::get<double>(read_value(text, flag, key))); });
}

void add_config_options(CLI::App& app, CommandLine& line) {
  app.add_option("CONFIG", line.config, "a YAML file, or a preset's name")
      ->type_name(value_name::kConfig)
      ->required();
  app.add_option_function<std::vector<std::string>>(
         "--set",
         [&line](const std::vector<std::string>& assignments) {
           for (const std::string& assignment : assignments) {
             line.changes.overrides.push_back(parse_override(assignment));
           }
         },
         "override the config: clahe.clip=3, chain.0.sigma=3, outputs.0.crf=23")
      ->type_name(value_name::kOverride)
      ->allow_extra_args(false);
  for (const Parameter& key : setting_keys()) {
    std::string flag = fmt::format("--{}", key.name);
    std::replace(flag.begin(), flag.end(), '_', '-');
    add_text(app, flag, value_name_of(key), std::string(key.help),
             [&line, &key, flag](const std::string& value) {
               line.changes.overrides.push_back({std::string(key.name), value, flag});
             });
  }
}

/// What `run`, `check` and `preview` share.
void add_common_options(CLI::App& app, CommandLine& line) {
  add_config_options(app, line);
  add_number(app, key_named(input_keys(), "fps"),
             [&line](double rate) { line.run.sequence_fps = rate; });
  add_text(app, "--output-dir", value_name::kFolder, "where relative output paths go",
           [&line](const std::string& folder) { line.run.output_folder = folder; });

  CLI::Option* overwrite = app.add_flag_callback(
      "--overwrite", [&line] { line.run.existing = ExistingOutputs::kOverwrite; },
      "replace outputs that exist");
  app.add_flag_callback(
         "--skip-existing", [&line] { line.run.existing = ExistingOutputs::kSkip; },
         "keep outputs that exist, and make the rest")
      ->excludes(overwrite);
  CLI::Option* quiet = app.add_flag_callback(
      "-q,--quiet", [&line] { line.log_level = log::Level::kWarning; }, "only warnings and errors");
  app.add_flag_callback(
         "-v,--verbose", [&line] { line.log_level = log::Level::kDebug; }, "a line for each batch")
      ->excludes(quiet);
}

void add_trim_options(CLI::App& app, Trim& trim) {
  add_number(app, key_named(input_keys(), "start"),
             [&trim](double seconds) { trim.start_seconds = seconds; });
  add_number(app, key_named(input_keys(), "duration"),
             [&trim](double seconds) { trim.duration_seconds = seconds; });
  add_number(app, key_named(input_keys(), "frames"),
             [&trim](double frames) { trim.frames = static_cast<std::int64_t>(frames); });
}

/// What `run` and `check` share.
void add_job_options(CLI::App& app, CommandLine& line) {
  add_common_options(app, line);
  add_trim_options(app, line.run.trim);
  CLI::Option* output = add_text(
      app, "-o,--output", value_name::kPath, "path of the only output; - is y4m on standard output",
      [&line](const std::string& path) { line.changes.output_path = path; });
  app.add_flag("--no-output", line.run.discard_output, "discard the result, to measure the chain")
      ->excludes(output);
}

/// CLI11 would read `[a,b].mp4` as a list of two inputs, so inputs are what it leaves over.
void take_inputs(CLI::App& app, CommandLine& line, std::size_t least, std::size_t most) {
  app.allow_extras();
  app.footer(
      "INPUT is a video, a photo, a sequence such as frame_%04d.png, a folder, or - for "
      "standard input.");
  app.final_callback([&app, &line, least, most] {
    const std::vector<std::string> words = app.remaining();
    for (const std::string& word : words) {
      if (word.size() > 1 && word.starts_with('-')) {
        throw CLI::ValidationError("unknown option " + word);
      }
    }
    line.run.inputs.insert(line.run.inputs.begin(), words.begin(), words.end());
    if (line.run.inputs.size() < least) throw CLI::RequiredError("INPUT");
    if (line.run.inputs.size() > most)
      throw CLI::ValidationError(app.get_name() + " takes one INPUT");
  });
}

void add_commands(CLI::App& app, CommandLine& line) {
  const auto add_command = [&](Command command, const char* name, const char* help) -> CLI::App& {
    return *app.add_subcommand(name, help)
                ->preparse_callback(
                    [&line, command](std::size_t /*arguments*/) { line.command = command; });
  };

  CLI::App& run = add_command(Command::kRun, "run", "run CONFIG INPUT...: process footage");
  add_job_options(run, line);
  add_text(run, "--stats", value_name::kFile, "write throughput as JSON Lines",
           [&line](const std::string& path) { line.stats_path = path; });
  add_text(run, "--report", value_name::kFile, "write throughput as one HTML page",
           [&line](const std::string& path) { line.report_path = path; });
  take_inputs(run, line, 1, SIZE_MAX);

  CLI::App& check =
      add_command(Command::kCheck, "check", "check CONFIG [INPUT]: validate, and print the plan");
  add_job_options(check, line);
  take_inputs(check, line, 0, SIZE_MAX);

  CLI::App& preview = add_command(Command::kPreview, "preview",
                                  "preview CONFIG INPUT: one frame before and after each stage");
  add_common_options(preview, line);
  Parameter at = key_named(input_keys(), "start");
  at.name = "at";
  at.help = "the frame to show (the first)";
  add_number(preview, at, [&line](double seconds) { line.run.trim.start_seconds = seconds; });
  add_text(preview, "-o,--output", value_name::kPath,
           "the picture to write ({stem}_{config}_preview.png)",
           [&line](const std::string& path) { line.preview_path = path; });
  take_inputs(preview, line, 1, 1);

  const auto take_name = [&line](const std::string& name) { line.name = name; };
  add_command(Command::kStages, "stages", "stages [NAME]: parameters, defaults and ranges")
      .add_option_function<std::string>("NAME", take_name, "only this stage")
      ->type_name(value_name::kStage);
  add_command(Command::kPresets, "presets", "presets [NAME]: list them, or print one")
      .add_option_function<std::string>("NAME", take_name, "the preset to print")
      ->type_name(value_name::kPreset);
  add_command(Command::kInfo, "info", "GPUs, and the decoders and encoders that open here");
  add_command(Command::kSchema, "schema", "the config's JSON Schema, for editors");
  add_command(Command::kCompletion, "completion", "completion SHELL: a script for Tab completion")
      .add_option_function<std::string>("SHELL", take_name, "the shell to complete in")
      ->type_name(text::join(shell_names(), "|"))
      ->required();
  // What that script calls, with the words so far after `--`. An empty group hides it.
  add_command(Command::kComplete, "__complete", "").group("");
}

void define_program(CLI::App& app, CommandLine& line) {
  app.name("framepipe");
  app.description("A GPU pipeline for drone video.");
  app.set_version_flag("--version", "framepipe " FRAMEPIPE_VERSION);
  app.require_subcommand(1);
  add_commands(app, line);
}

Syntax syntax_of(const CLI::App& app) {
  Syntax syntax{.name = app.get_name(),
                .help = app.get_description(),
                .takes_inputs = app.get_allow_extras()};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_positional()) {
      syntax.positionals.push_back(option->get_type_name());
      continue;
    }
    OptionSyntax& added = syntax.options.emplace_back();
    for (const std::string& name : option->get_snames()) added.flags.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) added.flags.push_back("--" + name);
    if (option->get_items_expected_max() > 0) added.value_name = option->get_type_name();
    added.help = option->get_description();
  }
  for (const CLI::App* command : app.get_subcommands({})) {
    if (!command->get_group().empty()) syntax.commands.push_back(syntax_of(*command));
  }
  return syntax;
}

}  // namespace

Syntax program_syntax() {
  CommandLine unused;
  CLI::App app;
  define_program(app, unused);
  return syntax_of(app);
}

std::optional<CommandLine> parse_command_line(int argc, const char* const* argv) {
  CommandLine line;
  CLI::App app;
  define_program(app, line);
  const char* const* end = argv + argc;
  const char* const* options_end = std::find(argv, end, std::string_view("--"));
  if (options_end != end) line.run.inputs.assign(options_end + 1, end);
  try {
    app.parse(static_cast<int>(options_end - argv), argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    if (!app.get_subcommands().empty()) {
      throw UsageError(fmt::format("{}; see framepipe {} --help", error.what(),
                                   app.get_subcommands().front()->get_name()));
    }
    if (argc < 2) throw UsageError("a command is needed\n\n" + app.help());
    throw UsageError(unknown_name("command", argv[1], names_of(syntax_of(app).commands)));
  }
  return line;
}

}  // namespace framepipe::cli
