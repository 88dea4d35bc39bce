#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command_line.h"

/// Tab completion. Each shell runs a small script from scripts/, which passes the words typed so
/// far to `framepipe __complete` and offers what that prints.
namespace framepipe::cli {

struct Candidate {
  std::string word;  ///< one that ends in `=` has more to come
  std::string help;
};

/// What could stand at the end of a command line.
struct Completion {
  enum class Paths { kNone, kFolders, kFiles };

  std::string kept;  ///< the start of the word that stays as typed, such as `--backend=`
  std::vector<Candidate> candidates;
  Paths paths = Paths::kNone;           ///< the shell lists these, since it can quote them
  std::vector<std::string> extensions;  ///< of those files; any if there are none

  /// As the shells' scripts read it: a line of `none`, `folders` or `files` with the extensions, a
  /// line with `kept`, and a line for each candidate with a tab before its help.
  std::string lines() const;
};

/// Completes the last of `words`, which follow the program's name.
Completion complete(const Syntax& program, std::span<const std::string> words);

std::vector<std::string_view> shell_names();

/// The script for `shell`. Throws a UsageError if there is none.
std::string_view completion_script(std::string_view shell);

}  // namespace framepipe::cli
