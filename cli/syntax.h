#pragma once

#include <string>
#include <vector>

namespace framepipe::cli {

/// What the help calls a value, which also tells completion what to offer. Besides these, `a|b` is
/// a choice.
namespace value_name {
inline constexpr const char* kFile = "FILE";
inline constexpr const char* kPath = "PATH";
inline constexpr const char* kFolder = "DIR";
inline constexpr const char* kConfig = "FILE|PRESET";
inline constexpr const char* kPreset = "PRESET";
inline constexpr const char* kStage = "STAGE";
inline constexpr const char* kOverride = "KEY=VALUE";
}  // namespace value_name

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

}  // namespace framepipe::cli
