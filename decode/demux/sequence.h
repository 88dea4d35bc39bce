#pragma once

#include <filesystem>
#include <map>

namespace framepipe::decode {

/// The files that `frame_%04d.png` or `%d.jpg` stands for, by their numbers. Empty if there are
/// none, if the name is no such pattern, or if a file has that very name.
std::map<int, std::filesystem::path> list_sequence(const std::filesystem::path& pattern);

}  // namespace framepipe::decode
