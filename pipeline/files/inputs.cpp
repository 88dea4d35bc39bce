#include "pipeline/files/inputs.h"

#include <algorithm>
#include <array>
#include <optional>

#include "core/address.h"
#include "core/log.h"
#include "core/text.h"
#include "decode/demux/container_reader.h"
#include "decode/demux/sequence.h"
#include "decode/input.h"
#include "decode/sidecar_names.h"
#include "encode/output_file.h"
#include "framepipe/error.h"

namespace framepipe::pipeline {
namespace {

namespace fs = std::filesystem;

// The proxies that cameras write, .lrf and .lrv, are left out on purpose.
constexpr auto kVideoExtensions = std::to_array<std::string_view>(
    {".3gp", ".avi", ".flv",  ".h264", ".h265", ".hevc", ".insv", ".m2t",  ".m2ts", ".m4v", ".mkv",
     ".mov", ".mp4", ".mpeg", ".mpg",  ".mts",  ".mxf",  ".ts",   ".webm", ".wmv",  ".y4m"});
constexpr auto kPhotoExtensions = std::to_array<std::string_view>(
    {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"});

bool has_extension_of(const fs::path& path, std::span<const std::string_view> extensions) {
  return std::count(extensions.begin(), extensions.end(), text::lower_extension(path)) > 0;
}

/// A sequence's name without its `%04d` and extension; empty if `path` is no pattern.
std::optional<std::string> sequence_name(const fs::path& path) {
  std::error_code ignored;
  if (fs::exists(path, ignored)) return std::nullopt;
  const std::string name = path.filename();
  for (auto start = name.find('%'); start != std::string::npos; start = name.find('%', start + 1)) {
    const std::size_t end = name.find_first_not_of("0123456789", start + 1);
    if (end != std::string::npos && name[end] == 'd') {
      const std::string after = name.substr(end + 1);
      return name.substr(0, start) + after.substr(0, after.rfind('.'));
    }
  }
  return std::nullopt;
}

bool is_footage(const fs::path& file) {
  return (has_extension_of(file, kVideoExtensions) || has_extension_of(file, kPhotoExtensions)) &&
         !encode::is_partial_path(file) && !decode::is_framepipe_output(file);
}

/// Whatever cannot be read is named and passed over: a card's root may hold system folders that
/// only their owner can read, and a damaged card has entries that lead nowhere.
void search_folder(const fs::path& folder, const fs::path& subfolder,
                   std::vector<InputName>& found) {
  std::vector<fs::path> subfolders;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || name == "$RECYCLE.BIN") continue;
    std::error_code entry_error;
    const bool is_link = entry->is_symlink(entry_error);
    const fs::file_status status = entry->status(entry_error);
    if (entry_error) {
      log::warn("cannot {} {}: {}", is_link ? "follow the link" : "read", entry->path().string(),
                entry_error.message());
    } else if (fs::is_directory(status) && !is_link) {
      subfolders.emplace_back(name);
    } else if (fs::is_regular_file(status) && is_footage(entry->path())) {
      found.push_back({entry->path(), subfolder});
    }
  }
  if (error) log::warn("cannot read the folder {}: {}", folder.string(), error.message());
  for (const fs::path& name : subfolders) search_folder(folder / name, subfolder / name, found);
}

}  // namespace

std::string InputName::shown() const {
  std::error_code ignored;
  return address_scheme(path).empty() || fs::exists(path, ignored) ? path : shown_name(path);
}

std::string InputName::stem() const {
  if (path == "-") return "stdin";
  if (decode::is_network_address(path)) return address_stem(path);
  std::optional<std::string> name = sequence_name(path);
  if (!name) return fs::path(path).stem();
  name->erase(name->find_last_not_of("_-. ") + 1);
  return name->empty() ? fs::absolute(path).lexically_normal().parent_path().filename().string()
                       : *name;
}

bool InputName::looks_like_photo() const {
  return has_extension_of(path, kPhotoExtensions) && !sequence_name(path);
}

std::vector<fs::path> InputName::files() const {
  if (path == "-") return {"/dev/stdin"};
  std::vector<fs::path> images;
  for (const auto& [number, image] : decode::list_sequence(path)) images.push_back(image);
  return images.empty() ? std::vector<fs::path>{path} : images;
}

std::span<const std::string_view> video_extensions() { return kVideoExtensions; }

bool has_camera_extension(const fs::path& path) {
  constexpr auto kUnsearched = std::to_array<std::string_view>({".dng", ".lrf", ".lrv"});
  return has_extension_of(path, kVideoExtensions) || has_extension_of(path, kPhotoExtensions) ||
         has_extension_of(path, kUnsearched) || has_sidecar_extension(path);
}

bool has_sidecar_extension(const fs::path& path) {
  const std::vector<fs::path> names = decode::sidecar_names(path);
  return std::any_of(names.begin(), names.end(), [&](const fs::path& name) {
    return text::lower_extension(name) == text::lower_extension(path);
  });
}

std::vector<InputName> find_inputs(std::span<const std::string> arguments) {
  std::vector<InputName> inputs;
  for (const std::string& argument : arguments) {
    if (argument.empty()) throw UsageError("an input's name is empty");
    std::error_code ignored;
    if (argument == "-" || !fs::is_directory(argument, ignored)) {
      inputs.push_back({argument});
      continue;
    }
    std::vector<InputName> found;
    search_folder(argument, {}, found);
    std::sort(found.begin(), found.end(),
              [](const InputName& a, const InputName& b) { return a.path < b.path; });
    if (found.empty()) log::warn("there are no videos or photos to process in {}", argument);
    inputs.insert(inputs.end(), found.begin(), found.end());
  }
  if (inputs.empty()) throw Error("there is nothing to process");
  return inputs;
}

}  // namespace framepipe::pipeline
