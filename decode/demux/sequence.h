#pragma once

#include <filesystem>
#include <vector>

namespace framepipe::decode {

/// The files that `frame_%04d.png` or `%d.jpg` stands for, by rising number. Empty if there are
/// none, or if the name is no such pattern. Warns of gaps in the numbers.
std::vector<std::filesystem::path> list_sequence(const std::filesystem::path& pattern);

}  // namespace framepipe::decode
