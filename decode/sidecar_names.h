#pragma once

#include <filesystem>
#include <vector>

namespace framepipe::decode {

/// The names that a video's sidecar may have. The first that exists is taken.
inline std::vector<std::filesystem::path> sidecar_names(std::filesystem::path video) {
  std::vector<std::filesystem::path> names;
  for (const char* extension : {".SRT", ".srt", ".Srt"})
    names.push_back(video.replace_extension(extension));
  return names;
}

}  // namespace framepipe::decode
