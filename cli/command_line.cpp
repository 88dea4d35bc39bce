#include "cli/command_line.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <functional>

#include "cli/completion/completion.h"
#include "core/text.h"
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

void add_flag(CLI::App& app, CommandLine& line, const pipeline::Flag& flag) {
  const std::string names = flag.short_name.empty() ? flag.name : flag.short_name + "," + flag.name;
  const TextHandler take = [&line, apply = flag.apply](const std::string& value) {
    apply(line, value);
  };
  CLI::Option* option = nullptr;
  if (flag.value_name.empty()) {
    option = app.add_flag_callback(
        names, [take] { take({}); }, flag.help);
  } else if (flag.repeats) {
    const auto take_each = [take](const std::vector<std::string>& values) {
      for (const std::string& value : values) take(value);
    };
    option = app.add_option_function<std::vector<std::string>>(names, take_each, flag.help)
                 ->type_name(flag.value_name)
                 ->allow_extra_args(false);
  } else {
    option = add_text(app, names, flag.value_name, flag.help, take);
  }
  if (!flag.excludes.empty()) option->excludes(flag.excludes);
}

/// Adds CONFIG, and the flags whose scope includes `scope`.
void add_run_arguments(CLI::App& app, CommandLine& line, pipeline::FlagScope scope) {
  app.add_option("CONFIG", line.config, "a YAML file, or the name of a preset or a stage")
      ->type_name(pipeline::value_name::kConfig)
      ->required();
  for (const pipeline::Flag& flag : pipeline::run_flags()) {
    if (flag.scope >= scope) add_flag(app, line, flag);
  }
}

/// CLI11 would read `[a,b].mp4` as a list of two inputs, so inputs are what it leaves over.
void take_inputs(CLI::App& app, CommandLine& line, std::size_t least, std::size_t most) {
  app.allow_extras();
  app.footer(
      "INPUT is a video, a photo, a sequence such as frame_%04d.png, a folder, an address, or - "
      "for standard input.");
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
  add_run_arguments(run, line, pipeline::FlagScope::kRun);
  add_text(run, "--report", pipeline::value_name::kFile, "write throughput as one HTML page",
           [&line](const std::string& path) {
             line.run.record_files[pipeline::RecordKind::kReport] = path;
           });
  take_inputs(run, line, 1, SIZE_MAX);

  CLI::App& check =
      add_command(Command::kCheck, "check", "check CONFIG [INPUT]: validate, and print the plan");
  add_run_arguments(check, line, pipeline::FlagScope::kRunAndCheck);
  take_inputs(check, line, 0, SIZE_MAX);

  CLI::App& preview = add_command(Command::kPreview, "preview",
                                  "preview CONFIG INPUT: one frame before and after each stage");
  add_run_arguments(preview, line, pipeline::FlagScope::kRunCheckAndPreview);
  Parameter at = pipeline::key_named(pipeline::input_keys(), "start");
  at.name = "at";
  at.help = "the frame to show (the first)";
  const auto store_time = [](pipeline::RunArguments& to, double time) {
    to.run.trim.start_seconds = time;
  };
  add_flag(preview, line,
           pipeline::number_flag(at, pipeline::FlagScope::kRunCheckAndPreview, store_time));
  add_text(preview, "-o,--output", pipeline::value_name::kPath,
           "the picture to write ({stem}_{config}_preview.png)",
           [&line](const std::string& path) { line.preview_path = path; });
  take_inputs(preview, line, 1, 1);

  const auto take_name = [&line](const std::string& name) { line.name = name; };
  add_command(Command::kStages, "stages", "stages [NAME]: parameters, defaults and ranges")
      .add_option_function<std::string>("NAME", take_name, "only this stage")
      ->type_name(pipeline::value_name::kStage);
  add_command(Command::kPresets, "presets", "presets [NAME]: list them, or print one")
      .add_option_function<std::string>("NAME", take_name, "the preset to print")
      ->type_name(pipeline::value_name::kPreset);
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
    throw UsageError(
        pipeline::unknown_name("command", argv[1], pipeline::names_of(syntax_of(app).commands)));
  }
  return line;
}

}  // namespace framepipe::cli
