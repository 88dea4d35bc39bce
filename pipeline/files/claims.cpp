#include "pipeline/files/claims.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "core/address.h"
#include "core/text.h"
#include "decode/sidecar_names.h"
#include "encode/files/numbered_names.h"
#include "encode/image/image_type.h"
#include "encode/network/protocols.h"
#include "encode/output_file.h"
#include "encode/sinks/unfinished_feeds.h"
#include "framepipe/error.h"
#include "pipeline/files/sidecars.h"

namespace framepipe::pipeline {

namespace fs = std::filesystem;

namespace {

/// A feed that came to a name that it may not take would end there, in mid-flight.
void check_names_for_feed(const Target& target) {
  encode::UnfinishedFeeds(target.path, /*takes_no_chance=*/true).refuse(target.image_path);
  using encode::NumberedNames;
  const NumberedNames names(target.image_path(NumberedNames::kOne).native(),
                            target.image_path(NumberedNames::kTwo).native());
  names.for_each_on_disk([&](std::string_view rest) {
    const std::optional<std::int64_t> frame = names.integer_in(rest);
    if (!frame) return;
    const fs::path image = target.image_path(*frame);
    if (!encode::is_stream(image) && !target.rules.may_replace(image)) target.rules.refuse(image);
  });
}

}  // namespace

fs::path resolved(const fs::path& path) {
  if (path == "-" || encode::is_output_address(path)) return path;
  std::error_code error;
  const fs::path whole = fs::absolute(path);
  // Twice, since a `..` after a missing folder can bring a link back into view.
  const fs::path canonical = fs::weakly_canonical(fs::weakly_canonical(whole, error), error);
  return canonical.empty() ? whole.lexically_normal() : canonical;
}

std::optional<PathClaims::FileId> PathClaims::regular_file_id(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return FileId(status.st_dev, status.st_ino);
}

void PathClaims::add_file(const fs::path& file) {
  const std::optional<FileId> id = regular_file_id(file);
  if (!id) return;
  inputs_.emplace(*id, file);
  input_names_.insert(resolved(file));
}

void PathClaims::add_config(const Config& config) {
  const auto add_chain = [this](const Chain& chain) {
    for (const StageUse& use : chain) {
      for (const Parameter& parameter : use.stage->parameters) {
        const std::string name(parameter.name);
        if (parameter.type == ValueType::kPath && use.arguments.has(name))
          add_file(use.arguments.text(name));
      }
    }
  };
  add_file(config.file);
  add_chain(config.chain);
  for (const OutputConfig& output : config.outputs) add_chain(output.chain);
}

void PathClaims::add_input(const InputName& input) {
  for (const fs::path& file : input.files()) add_file(file);
  for (const fs::path& file : decode::sidecar_names(input.path)) add_file(file);
}

bool PathClaims::is_spared(const fs::path& path) const {
  const std::optional<FileId> id = regular_file_id(path);
  const auto is_same = [&](const fs::path& extra) { return regular_file_id(extra) == id; };
  return id && (inputs_.contains(*id) || std::any_of(extras_.begin(), extras_.end(), is_same));
}

const fs::path* PathClaims::find_input(const fs::path& path) const {
  const std::optional<FileId> id = regular_file_id(path == "-" ? "/dev/stdout" : resolved(path));
  const auto input = id ? inputs_.find(*id) : inputs_.end();
  return input != inputs_.end() ? &input->second : nullptr;
}

void PathClaims::refuse_input(const fs::path& path) const {
  const fs::path* input = find_input(path);
  if (input == nullptr) return;
  throw UsageError(fmt::format("the output {} is the input {}; choose another name or folder",
                               path.string(), input->string()));
}

void PathClaims::refuse_inputs_among_images(const Target& target) const {
  using encode::NumberedNames;
  const NumberedNames names(resolved(target.image_path(NumberedNames::kOne)).native(),
                            resolved(target.image_path(NumberedNames::kTwo)).native());
  const std::string& start = names.start();
  for (auto name = input_names_.lower_bound(start);
       name != input_names_.end() && name->starts_with(start); ++name) {
    if (const std::optional<std::int64_t> frame = names.integer_in(name->substr(start.size())))
      refuse_input(target.image_path(*frame));
  }
}

void PathClaims::refuse_images_of_feeds(const Target& target) {
  const bool is_photo = !target.image_path;
  if (is_photo &&
      (encode::find_image_type(target.path) == nullptr || !encode::is_taken(target.path)))
    return;
  const encode::ImageNamer photo_path = [&](std::int64_t /*frame_index*/) { return target.path; };
  const std::scoped_lock lock(mutex_);
  const auto feeds = feeds_.try_emplace(target.path.parent_path(), target.path).first;
  feeds->second.refuse(is_photo ? photo_path : target.image_path);
}

/// On a card, names that differ only in letter case are one name. That shows once a file has it.
const PathClaims::Owner* PathClaims::find_owner(const fs::path& resolved_path) const {
  const auto [first, last] = claims_.equal_range(text::lower_case(resolved_path.native()));
  const auto found = std::find_if(first, last, [&](const auto& entry) {
    std::error_code ignored;
    return entry.second.path == resolved_path ||
           fs::equivalent(entry.second.path, resolved_path, ignored);
  });
  return found != last ? &found->second.owner : nullptr;
}

bool PathClaims::is_claimed(const fs::path& path) const {
  const std::scoped_lock lock(mutex_);
  return find_owner(resolved(path)) != nullptr;
}

void PathClaims::take(const fs::path& path, const Owner& owner) {
  refuse_input(path);
  std::error_code ignored;
  if (path != "-" && fs::is_directory(path, ignored)) {
    throw UsageError(fmt::format("the output {} is a folder", path.string()));
  }
  if (path != "-" && fs::is_character_file(path, ignored)) return;  // all may share /dev/null

  const fs::path place = resolved(path);
  const std::scoped_lock lock(mutex_);
  const Owner* first = find_owner(place);
  if (first == nullptr) claims_.emplace(text::lower_case(place.native()), Claim{place, owner});
  if (first == nullptr || *first == owner) return;
  const std::string name = path == "-" ? "standard output" : shown_name(path.native());
  if (first->position == owner.position && owner.position >= 0) {
    throw UsageError(fmt::format("two outputs would both be written to {}", name));
  }
  throw UsageError(
      fmt::format("{} and {} would both be written to {}", first->name, owner.name, name));
}

void PathClaims::claim_extra(const fs::path& path, const std::string& owner) {
  if (const fs::path* input = find_input(path)) {
    throw UsageError(fmt::format("{} would replace {}, which is the input {}", owner, path.string(),
                                 input->string()));
  }
  take(path, {owner});
  if (path != "-") extras_.push_back(path);
}

std::vector<Target> PathClaims::claim(std::vector<Target> targets, const InputName& input,
                                      int position) {
  for (Target& target : targets) {
    target.rules = {.overwrite = existing_ == ExistingOutputs::kOverwrite,
                    .is_spared = [this](const fs::path& path) { return is_spared(path); },
                    .group = target.rules.group};
    const Owner owner{input.shown(), position, target.output, target.level};
    take(target.address.empty() ? target.path : fs::path(target.address), owner);
    if (!target.image_path) continue;
    take(target.image_path(0), owner);
    refuse_inputs_among_images(target);
  }

  const auto exists = [](const Target& target) {
    return target.path != "-" && regular_file_id(resolved(target.path));
  };
  if (existing_ == ExistingOutputs::kSkip) std::erase_if(targets, exists);
  // This comes first, since --overwrite would be no advice.
  for (const Target& target : targets) refuse_images_of_feeds(target);
  const auto existing = std::find_if(targets.begin(), targets.end(), exists);
  if (existing != targets.end() && existing_ == ExistingOutputs::kRefuse) {
    throw UsageError(fmt::format("{} already exists; use --overwrite or --skip-existing",
                                 existing->path.string()));
  }
  return targets;
}

void PathClaims::claim_companions(std::span<Target> targets, const media::Recording& recording,
                                  int position) {
  // Videos that differ only in their extension share a sidecar.
  constexpr int kAnyOutput = -1;
  const SidecarRules sidecars(recording, targets);
  for (Target& target : targets) {
    if (encode::is_stream(target.path)) continue;
    // All that `claim` lets pass here is a link that leads nowhere.
    if (!target.rules.may_replace(target.path)) target.rules.refuse(target.path);
    if (recording.is_live && target.image_path) check_names_for_feed(target);
    const std::span copied(recording.sidecars.data(),
                           target.drops_sidecars ? 0 : recording.sidecars.size());
    for (const fs::path& path : encode::companion_paths(target.path, copied)) {
      // A file can grow under another partial name if a link or a folder has the usual one.
      if (encode::is_partial_path(path) && encode::is_taken(path) && !encode::is_plain_file(path))
        continue;
      take(path, {recording.path, position, kAnyOutput});
    }
    if (!target.is_video()) continue;
    target.rules.is_expendable = [sidecars](const fs::path& path) {
      return sidecars.is_expendable(path);
    };
    if (!target.drops_sidecars) sidecars.check_copies(target);
  }
}

}  // namespace framepipe::pipeline
