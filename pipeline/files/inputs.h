#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace framepipe::pipeline {

/// What is known of an input from its name, before it is opened.
struct InputName {
  std::string path;                 ///< as `open_input` takes it
  std::filesystem::path subfolder;  ///< below the folder that it was found in

  /// For messages and records: the path, less an address's secrets.
  std::string shown() const;

  /// What `{stem}` stands for.
  std::string stem() const;

  bool looks_like_photo() const;

  /// The files that it reads: itself, or the images of a sequence.
  std::vector<std::filesystem::path> files() const;
};

/// Those that a search takes for videos, in lower case.
std::span<const std::string_view> video_extensions();

/// True for the name of a video, a proxy, a photo or a sidecar.
bool has_camera_extension(const std::filesystem::path& path);
bool has_sidecar_extension(const std::filesystem::path& path);

/// The arguments, with each folder replaced by the footage in and below it, sorted by name. A
/// search passes over hidden files, proxies, partial files and framepipe's own outputs, and warns
/// of each entry that it cannot read. Throws an Error if there is nothing to do.
std::vector<InputName> find_inputs(std::span<const std::string> arguments);

}  // namespace framepipe::pipeline
