#include "pipeline/files/inputs.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>

#include "core/log.h"
#include "core/text.h"
#include "decode/input.h"
#include "framepipe/error.h"

namespace framepipe {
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

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// The name of a sequence's images, either side of its `%04d`.
struct NumberedName {
  std::string before;
  std::string after;

  bool matches(std::string_view name) const {
    return name.size() > before.size() + after.size() && name.starts_with(before) &&
           name.ends_with(after) &&
           text::is_digits(name.substr(before.size(), name.size() - before.size() - after.size()));
  }
};

std::optional<NumberedName> as_sequence(const fs::path& path) {
  if (is_present(path)) return std::nullopt;
  const std::string name = path.filename();
  for (auto start = name.find('%'); start != std::string::npos; start = name.find('%', start + 1)) {
    const std::size_t end = name.find_first_not_of("0123456789", start + 1);
    if (end != std::string::npos && name[end] == 'd') {
      return NumberedName{name.substr(0, start), name.substr(end + 1)};
    }
  }
  return std::nullopt;
}

bool is_footage(const fs::directory_entry& entry) {
  const fs::path& path = entry.path();
  return (has_extension_of(path, kVideoExtensions) || has_extension_of(path, kPhotoExtensions)) &&
         entry.is_regular_file() && !is_partial_file(path) && !is_framepipe_output(path);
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
  const std::optional<NumberedName> sequence = as_sequence(path);
  if (!sequence) return fs::path(path).stem();
  std::string name = sequence->before + sequence->after.substr(0, sequence->after.rfind('.'));
  name.erase(name.find_last_not_of("_-. ") + 1);
  return name.empty() ? fs::absolute(path).lexically_normal().parent_path().filename().string()
                      : name;
}

bool InputName::looks_like_photo() const {
  return has_extension_of(path, kPhotoExtensions) && !as_sequence(path);
}

std::vector<fs::path> InputName::sidecars() const {
  return {fs::path(path).replace_extension(".SRT"), fs::path(path).replace_extension(".srt")};
}

std::vector<fs::path> InputName::files() const {
  if (path == "-") return {"/dev/stdin"};
  const std::optional<NumberedName> sequence = as_sequence(path);
  if (!sequence) return {path};
  std::vector<fs::path> images;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(fs::absolute(path).parent_path(), ignored)) {
    if (sequence->matches(entry.path().filename().string())) images.push_back(entry.path());
  }
  return images;
}

bool is_partial_file(const fs::path& path) { return path.stem().extension() == ".partial"; }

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

}  // namespace framepipe
