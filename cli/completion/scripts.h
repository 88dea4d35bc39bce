#pragma once

#include <string_view>
#include <vector>

namespace framepipe::cli {

std::vector<std::string_view> shell_names();

/// The file of scripts/ that has `shell` ask the program for completions. Throws a UsageError if
/// there is none.
std::string_view completion_script(std::string_view shell);

}  // namespace framepipe::cli
