#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <system_error>
#include <vector>

namespace framepipe::decode {

/// The spellings of each kind of sidecar: DJI's SubRip, and Autel's Advanced SubStation.
inline constexpr std::array<std::array<const char*, 3>, 2> kSidecarExtensions{
    {{".SRT", ".srt", ".Srt"}, {".ASS", ".ass", ".Ass"}}};

/// Every name that a video's sidecar may have.
inline std::vector<std::filesystem::path> sidecar_names(std::filesystem::path video) {
  std::vector<std::filesystem::path> names;
  for (const auto& spellings : kSidecarExtensions) {
    for (const char* extension : spellings) names.push_back(video.replace_extension(extension));
  }
  return names;
}

/// The sidecars that a video file has: of each kind, the first spelling that exists.
inline std::vector<std::filesystem::path> find_sidecars(std::filesystem::path video) {
  std::error_code ignored;
  if (video == "-" || !std::filesystem::is_regular_file(video, ignored)) return {};
  std::vector<std::filesystem::path> sidecars;
  for (const auto& spellings : kSidecarExtensions) {
    const auto exists = [&](const char* extension) {
      return std::filesystem::is_regular_file(video.replace_extension(extension), ignored);
    };
    if (std::any_of(spellings.begin(), spellings.end(), exists)) sidecars.push_back(video);
  }
  return sidecars;
}

}  // namespace framepipe::decode
