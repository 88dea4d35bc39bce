#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>

#include "media/ffmpeg.h"

namespace framepipe::decode {

/// The files that `frame_%04d.png` or `%d.jpg` stands for, by their numbers. Empty if there are
/// none, if the name is no such pattern, or if a file has that very name.
std::map<int, std::filesystem::path> list_sequence(const std::filesystem::path& pattern);

inline constexpr std::size_t kWholeImage = SIZE_MAX;

/// An image file, or its first `most_bytes`, as one key frame. Throws if it cannot be read.
av::Packet read_image(const std::filesystem::path& path, std::size_t most_bytes = kWholeImage);

}  // namespace framepipe::decode
