#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/syntax.h"

namespace framepipe::cli {

struct Candidate {
  std::string word;  ///< one that ends in `=` has more to come
  std::string help;
};

/// What could stand at the end of a command line.
struct Completion {
  enum class Paths { kNone, kFolders, kFiles };

  std::string kept;  ///< the start of the word, such as `--backend=`, which the rest follows
  std::vector<Candidate> candidates;
  Paths paths = Paths::kNone;           ///< which the shell lists, since it knows how to quote them
  std::vector<std::string> extensions;  ///< of those files; any if there are none

  /// As the shells' scripts read it: a line of `none`, `folders` or `files` with the extensions, a
  /// line with `kept`, and a line for each candidate with a tab before its help.
  std::string lines() const;
};

/// Completes the last of `words`, which follow the program's name.
Completion complete(const Syntax& program, std::span<const std::string> words);

}  // namespace framepipe::cli
