#pragma once

#include <functional>
#include <string>
#include <vector>

#include "framepipe/log.h"
#include "pipeline/run.h"

/// The options of `framepipe run`, as a table. The program and `framepipe-ray` each build their
/// parser from it, so a row that is added here is an option of both.
namespace framepipe::pipeline {

/// What the help calls a value, which also tells shell completion what to offer. Besides these,
/// `a|b` is a choice.
namespace value_name {
inline constexpr const char* kFile = "FILE";
inline constexpr const char* kPath = "PATH";
inline constexpr const char* kFolder = "DIR";
inline constexpr const char* kConfig = "FILE|PRESET|STAGE";
inline constexpr const char* kPreset = "PRESET";
inline constexpr const char* kStage = "STAGE";
inline constexpr const char* kOverride = "KEY=VALUE";
}  // namespace value_name

/// What a command line asks of a run.
struct RunArguments {
  std::string config;  ///< a file, a preset or a stage
  ConfigChanges changes;
  RunOptions run;
  log::Level log_level = log::Level::kInfo;
};

/// The commands that take a flag. Each scope includes those before it.
enum class FlagScope { kRun, kRunAndCheck, kRunCheckAndPreview };

struct Flag {
  std::string name;        ///< with its dashes: `--output`
  std::string short_name;  ///< `-o`, or empty
  std::string value_name;  ///< empty if it takes no value
  std::string help;
  std::string excludes;  ///< the name of an earlier flag that may not be given with this one
  bool repeats = false;  ///< true if every use counts, and false if only the last does
  FlagScope scope = FlagScope::kRunCheckAndPreview;
  /// Records one use of the flag. Throws a UsageError for a wrong value.
  std::function<void(RunArguments&, const std::string& value)> apply;
};

/// In the order of the help. Apply them in this order too, however they were typed, so that a
/// setting's own flag wins over `--set`.
const std::vector<Flag>& run_flags();

/// A flag that takes a number or a time, which is read and checked as `key` is in a config.
Flag number_flag(const Parameter& key, FlagScope scope, void (*store)(RunArguments&, double));

}  // namespace framepipe::pipeline
