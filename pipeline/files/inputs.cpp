#include "pipeline/files/inputs.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/log.h"
#include "core/text.h"
#include "decode/demux/sequence.h"
#include "decode/input.h"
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

bool is_footage(const fs::directory_entry& entry) {
  const fs::path& path = entry.path();
  return (has_extension_of(path, kVideoExtensions) || has_extension_of(path, kPhotoExtensions)) &&
         entry.is_regular_file() && !encode::is_partial_path(path) &&
         !decode::is_framepipe_output(path);
}

std::vector<InputName> search_folder(const fs::path& folder) {
  std::vector<InputName> found;
  try {
    // A card's root may hold system folders that only their owner can read.
    fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied);
    for (; entry != fs::recursive_directory_iterator(); ++entry) {
      const std::string name = entry->path().filename();
      if (name.starts_with('.') || name == "$RECYCLE.BIN") {
        entry.disable_recursion_pending();
      } else if (is_footage(*entry)) {
        found.push_back({entry->path(), entry->path().lexically_relative(folder).parent_path()});
      } else if (entry->is_directory() && !entry->is_symlink() &&
                 access(entry->path().c_str(), R_OK | X_OK) != 0) {
        log::warn("cannot read the folder {}", entry->path().string());
      }
    }
  } catch (const fs::filesystem_error& error) {
    throw Error(fmt::format("cannot search {}: {}", folder.string(), error.code().message()));
  }
  std::sort(found.begin(), found.end(),
            [](const InputName& a, const InputName& b) { return a.path < b.path; });
  return found;
}

}  // namespace

std::string InputName::stem() const {
  if (path == "-") return "stdin";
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

std::vector<InputName> find_inputs(std::span<const std::string> arguments) {
  std::vector<InputName> inputs;
  for (const std::string& argument : arguments) {
    if (argument.empty()) throw UsageError("an input's name is empty");
    std::error_code ignored;
    if (argument == "-" || !fs::is_directory(argument, ignored)) {
      inputs.push_back({argument});
      continue;
    }
    const std::vector<InputName> found = search_folder(argument);
    if (found.empty()) log::warn("there are no videos or photos to process in {}", argument);
    inputs.insert(inputs.end(), found.begin(), found.end());
  }
  if (inputs.empty()) throw Error("there is nothing to process");
  return inputs;
}

}  // namespace framepipe::pipeline
