#include "pipeline/files/targets.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <algorithm>
#include <charconv>
#include <fstream>
#include <iterator>
#include <set>
#include "encode/image/image_type.h"
#include "encode/output_file.h"
#include "framepipe/error.h"
#include "pipeline/config/path_template.h"

namespace framepipe::pipeline {
namespace {

/// A photo keeps its type, if that can be written.
std::string default_path_for(const InputName& input, bool is_photo) {
  if (!is_photo) return default_path();
  const bool is_writable = encode::find_image_type(input.path) != nullptr;
  return default_path(is_writable ? std::filesystem::path(input.path).extension().string()
                                  : ".png");
}

std::string sigma_text(double sigma) { return fmt::format("{:g}", sigma); }

std::string frame_text(std::int64_t index) { return fmt::format("{:06}", index); }

bool tells_levels_apart(const PathTemplate& path, const std::vector<double>& sigmas) {
  if (sigmas.size() <= 1 || path.has(Placeholder::kLevel)) return true;
  std::set<std::string> distinct;
  for (const double sigma : sigmas) distinct.insert(sigma_text(sigma));
  return path.has(Placeholder::kSigma) && distinct.size() == sigmas.size();
}

Target name_image_set(const PathTemplate& path, PlaceholderValues values,
                      const std::filesystem::path& folder) {
  values.frame = "frames";
  return {.path = (folder / path.expand(values)).replace_extension(".csv"),
          .image_path = [=](std::int64_t index) {
            PlaceholderValues numbered = values;
            numbered.frame = frame_text(index);
            return folder / path.expand(numbered);
          }};
}

namespace fs = std::filesystem;

/// One spelling for each place, whether or not a file is there yet.
fs::path resolved(const fs::path& path) {
  if (path == "-") return path;
  std::error_code error;
  const fs::path whole = fs::absolute(path);
  // Twice, since a `..` after a missing folder can bring a link back into view.
  const fs::path canonical = fs::weakly_canonical(fs::weakly_canonical(whole, error), error);
  return canonical.empty() ? whole.lexically_normal() : canonical;
}

bool have_same_bytes(const fs::path& left, const fs::path& right) {
  using Bytes = std::istreambuf_iterator<char>;
  std::ifstream first(left, std::ios::binary);
  std::ifstream second(right, std::ios::binary);
  return std::equal(Bytes(first), Bytes(), Bytes(second), Bytes());
}

}  // namespace

std::vector<Target> name_targets(const Config& config, const InputName& input, bool is_photo,
                                 const std::filesystem::path& folder) {
  const std::filesystem::path base = folder / input.subfolder;
  PlaceholderValues values{.stem = input.stem(), .config = config.name, .frame = frame_text(0)};
  std::vector<Target> targets;
  for (int index = 0; index < std::ssize(config.outputs); ++index) {
    const OutputConfig& output = config.outputs[index];
    const std::string text = output.path.value_or(default_path_for(input, is_photo));
    if (!output.path) encode::check_settings(text, output.encoding);

    PathTemplate path(text);
    const std::vector<double>& sigmas = output.level_sigmas;
    const bool is_set = !is_photo && encode::output_kind(text) == encode::OutputKind::kImages;
    if (!tells_levels_apart(path, sigmas)) path.append(Placeholder::kLevel);
    if (is_set && !path.has(Placeholder::kFrame)) path.append(Placeholder::kFrame);

    for (int level = 0; level == 0 || level < std::ssize(sigmas); ++level) {
      values.level = std::to_string(level);
      values.sigma = sigmas.empty() ? "" : sigma_text(sigmas[level]);
      Target target = is_set        ? name_image_set(path, values, base)
                      : text == "-" ? Target{.path = text}
                                    : Target{.path = base / path.expand(values)};
      target.output = index;
      target.level = level;
      targets.push_back(std::move(target));
    }
  }
  return targets;
}

std::optional<PathClaims::FileId> PathClaims::regular_file_id(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileId(status.st_dev, status.st_ino);
}

void PathClaims::add_input(const fs::path& file) {
  const std::optional<FileId> id = regular_file_id(file);
  if (!id) return;
  inputs_.emplace(*id, file);
  input_names_.insert(resolved(file));
}

void PathClaims::refuse_input(const fs::path& path) const {
  const std::optional<FileId> id = regular_file_id(path == "-" ? "/dev/stdout" : resolved(path));
  const auto input = id ? inputs_.find(*id) : inputs_.end();
  if (input == inputs_.end()) return;
  throw UsageError(fmt::format("the output {} is the input {}; choose another name or folder",
                               path.string(), input->second.string()));
}

void PathClaims::refuse_inputs_among_images(const Target& target) const {
  constexpr std::int64_t kOtherFirstDigit = 100'000;
  const std::string first = resolved(target.image_path(0));
  const std::string other = resolved(target.image_path(kOtherFirstDigit));
  const std::string prefix(
      first.begin(), std::mismatch(first.begin(), first.end(), other.begin(), other.end()).first);
  for (auto name = input_names_.lower_bound(prefix);
       name != input_names_.end() && name->starts_with(prefix); ++name) {
    std::int64_t index = 0;
    std::from_chars(name->data() + prefix.size(), name->data() + name->size(), index);
    refuse_input(target.image_path(index));
  }
}

void PathClaims::take(const fs::path& path, const Owner& owner) {
  refuse_input(path);
  std::error_code ignored;
  if (path != "-" && fs::is_directory(path, ignored)) {
    throw UsageError(fmt::format("the output {} is a folder", path.string()));
  }
  if (path != "-" && fs::is_character_file(path, ignored)) return;  // all may share /dev/null

  const std::scoped_lock lock(mutex_);
  const Owner& first = owners_.emplace(resolved(path), owner).first->second;
  if (first == owner) return;
  const std::string name = path == "-" ? "standard output" : path.string();
  if (first.position == owner.position && owner.position >= 0) {
    throw UsageError(fmt::format("two outputs would both be written to {}", name));
  }
  throw UsageError(
      fmt::format("{} and {} would both be written to {}", first.name, owner.name, name));
}

void PathClaims::check_companions(const Target& target, const media::Recording& recording) const {
  for (const fs::path& path : encode::companion_paths(target.path, recording)) {
    refuse_input(path);
    if (existing_ == ExistingOutputs::kOverwrite || encode::is_partial_path(path)) continue;
    const auto is_same = [&](const fs::path& sidecar) { return have_same_bytes(path, sidecar); };
    if (regular_file_id(path) &&
        std::none_of(recording.sidecars.begin(), recording.sidecars.end(), is_same)) {
      throw UsageError(
          fmt::format("a copy of the sidecar would replace {}; use --overwrite", path.string()));
    }
  }
}

void PathClaims::claim_extra(const fs::path& path, const std::string& owner) {
  take(path, {owner});
}

std::vector<Target> PathClaims::claim(std::vector<Target> targets, const InputName& input,
                                      int position) {
  for (const Target& target : targets) {
    const Owner owner{input.path, position, target.output, target.level};
    take(target.path, owner);
    if (!target.image_path) continue;
    take(target.image_path(0), owner);
    refuse_inputs_among_images(target);
  }
  if (existing_ == ExistingOutputs::kOverwrite) return targets;

  const auto exists = [](const Target& target) {
    return target.path != "-" && regular_file_id(resolved(target.path));
  };
  const auto existing = std::find_if(targets.begin(), targets.end(), exists);
  if (existing != targets.end() && existing_ == ExistingOutputs::kRefuse) {
    throw UsageError(fmt::format("{} already exists; use --overwrite or --skip-existing",
                                 existing->path.string()));
  }
  std::erase_if(targets, exists);
  return targets;
}

}  // namespace framepipe::pipeline
