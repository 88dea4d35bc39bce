#include "pipeline/command/flags.h"

#include <algorithm>
#include <cstdint>

#include "core/text.h"
#include "pipeline/config/arguments.h"
#include "pipeline/config/keys.h"

namespace framepipe::pipeline {
namespace {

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

/// All of a key's flag but what it does.
Flag flag_for_key(const Parameter& key) {
  std::string name = "--" + std::string(key.name);
  std::replace(name.begin(), name.end(), '_', '-');
  return {.name = name, .value_name = value_name_of(key), .help = std::string(key.help)};
}

std::vector<Flag> config_flags() {
  std::vector<Flag> flags{
      {.name = "--set",
       .value_name = value_name::kOverride,
       .help = "override the config: clahe.clip=3, chain.0.sigma=3, outputs.0.crf=23",
       .repeats = true,
       .apply =
           [](RunArguments& line, const std::string& assignment) {
             line.changes.overrides.push_back(parse_override(assignment));
           }},
      {.name = "--add",
       .value_name = value_name::kStage,
       .help = "append a stage to the shared chain: gray, 'resize: {height: 1080}'",
       .repeats = true,
       .apply = [](RunArguments& line, const std::string& stage) {
         line.changes.added_stages.push_back(stage);
       }}};
  for (const Parameter& key : setting_keys()) {
    Flag& flag = flags.emplace_back(flag_for_key(key));
    flag.apply = [&key, name = flag.name](RunArguments& line, const std::string& value) {
      line.changes.overrides.push_back({std::string(key.name), value, name});
    };
  }
  return flags;
}

std::vector<Flag> input_and_output_flags() {
  using Text = const std::string&;
  return {
      number_flag(key_named(input_keys(), "fps"), FlagScope::kRunCheckAndPreview,
                  [](RunArguments& line, double rate) { line.run.sequence_fps = rate; }),
      {.name = "--output-dir",
       .value_name = value_name::kFolder,
       .help = "where relative output paths go",
       .apply = [](RunArguments& line, Text folder) { line.run.output_folder = folder; }},
      {.name = "--overwrite",
       .help = "replace outputs that exist",
       .apply = [](RunArguments& line, Text) { line.run.existing = ExistingOutputs::kOverwrite; }},
      {.name = "--skip-existing",
       .help = "keep outputs that exist, and make the rest",
       .excludes = "--overwrite",
       .apply = [](RunArguments& line, Text) { line.run.existing = ExistingOutputs::kSkip; }},
      {.name = "--quiet",
       .short_name = "-q",
       .help = "only warnings and errors",
       .apply = [](RunArguments& line, Text) { line.log_level = log::Level::kWarning; }},
      {.name = "--verbose",
       .short_name = "-v",
       .help = "a line for each batch",
       .excludes = "--quiet",
       .apply = [](RunArguments& line, Text) { line.log_level = log::Level::kDebug; }},
      number_flag(key_named(input_keys(), "start"), FlagScope::kRunAndCheck,
                  [](RunArguments& line, double time) { line.run.trim.start_seconds = time; }),
      number_flag(key_named(input_keys(), "duration"), FlagScope::kRunAndCheck,
                  [](RunArguments& line, double time) { line.run.trim.duration_seconds = time; }),
      number_flag(key_named(input_keys(), "frames"), FlagScope::kRunAndCheck,
                  [](RunArguments& line, double frames) {
                    line.run.trim.frames = static_cast<std::int64_t>(frames);
                  }),
      {.name = "--output",
       .short_name = "-o",
       .value_name = value_name::kPath,
       .help = "path or address of the only output; - is y4m on standard output",
       .scope = FlagScope::kRunAndCheck,
       .apply = [](RunArguments& line, Text path) { line.changes.output_path = path; }},
      {.name = "--no-output",
       .help = "discard the result, to measure the chain",
       .excludes = "--output",
       .scope = FlagScope::kRunAndCheck,
       .apply = [](RunArguments& line, Text) { line.run.discard_output = true; }},
      {.name = "--stats",
       .value_name = value_name::kFile,
       .help = "write throughput as JSON Lines",
       .scope = FlagScope::kRun,
       .apply = [](RunArguments& line,
                   Text path) { line.run.record_files[RecordKind::kStats] = path; }},
  };
}

}  // namespace

Flag number_flag(const Parameter& key, FlagScope scope, void (*store)(RunArguments&, double)) {
  Flag flag = flag_for_key(key);
  flag.scope = scope;
  flag.apply = [key, store, name = flag.name](RunArguments& line, const std::string& value) {
    store(line, std::get<double>(read_value(value, name, key)));
  };
  return flag;
}

const std::vector<Flag>& run_flags() {
  static const std::vector<Flag> table = [] {
    std::vector<Flag> flags = config_flags();
    const std::vector<Flag> rest = input_and_output_flags();
    flags.insert(flags.end(), rest.begin(), rest.end());
    return flags;
  }();
  return table;
}

}  // namespace framepipe::pipeline
