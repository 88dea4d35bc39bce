#include "pipeline/files/targets.h"

#include <fmt/core.h>

#include <optional>
#include <set>
#include <string>
#include <utility>

#include "core/address.h"
#include "core/text.h"
#include "encode/files/numbered_names.h"
#include "encode/image/image_type.h"
#include "encode/mux/container.h"
#include "encode/network/protocols.h"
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

/// Names the levels of one output of one input.
struct LevelNamer {
  PathTemplate path;
  PlaceholderValues values;
  std::filesystem::path folder;
  bool is_set;

  Target name(std::string level, std::string sigma) const {
    PlaceholderValues own = values;
    own.level = std::move(level);
    own.sigma = std::move(sigma);
    if (const std::string text = path.expand(own); encode::is_output_address(text))
      return {.path = shown_name(text), .address = text};
    if (!is_set) return {.path = folder / path.expand(own)};
    PathTemplate numbered = path;
    if (!path.has(Placeholder::kFrame)) numbered.append(Placeholder::kFrame);
    return name_image_set(numbered, own, folder);
  }

  std::vector<Target> possible_levels(bool is_photo) const {
    const bool has_sigma = path.has(Placeholder::kSigma);
    // To list a survey's folder once for each of its photos would take longer than the work.
    if (has_sigma && is_photo) return {};
    LevelNamer namer = *this;
    if (!has_sigma && !path.has(Placeholder::kLevel)) namer.path.append(Placeholder::kLevel);

    std::vector<Target> levels;
    for (std::size_t number = 0; number < (namer.path.has(Placeholder::kLevel) ? kMaxLevels : 1);
         ++number) {
      const std::string level = std::to_string(number);
      if (!has_sigma) {
        levels.push_back(namer.name(level, ""));
        continue;
      }
      using encode::NumberedNames;
      const NumberedNames names(name(level, sigma_text(NumberedNames::kOne)).path.native(),
                                name(level, sigma_text(NumberedNames::kTwo)).path.native());
      std::set<double> sigmas;
      names.for_each_on_disk([&](std::string_view rest) {
        if (const std::optional<double> sigma = text::take_number(rest)) sigmas.insert(*sigma);
      });
      for (const double sigma : sigmas) levels.push_back(name(level, sigma_text(sigma)));
    }
    return levels;
  }
};

}  // namespace

bool Target::is_video() const {
  return encode::find_container(path) != nullptr && !encode::is_stream(path);
}

std::vector<Target> name_targets(const Config& config, const InputName& input, bool is_photo,
                                 const std::filesystem::path& folder) {
  const std::filesystem::path base = folder / input.subfolder;
  const PlaceholderValues values{
      .stem = input.stem(), .config = config.name, .frame = frame_text(0)};
  std::vector<Target> targets;
  for (int index = 0; index < std::ssize(config.outputs); ++index) {
    const OutputConfig& output = config.outputs[index];
    const std::string text = output.path.value_or(default_path_for(input, is_photo));
    if (!output.path) encode::check_settings(text, output.encoding);

    PathTemplate path(text);
    const std::vector<double>& sigmas = output.level_sigmas;
    const bool is_set = !is_photo && encode::output_kind(text) == encode::OutputKind::kImages;
    if (!tells_levels_apart(path, sigmas)) path.append(Placeholder::kLevel);
    const LevelNamer namer{path, values, base, is_set};

    std::filesystem::path first_level;
    for (int level = 0; level == 0 || level < std::ssize(sigmas); ++level) {
      Target target = text == "-" ? Target{.path = text}
                                  : namer.name(std::to_string(level),
                                               sigmas.empty() ? "" : sigma_text(sigmas[level]));
      if (level == 0) first_level = target.path;
      if (!sigmas.empty() && text != "-" && target.address.empty()) {
        target.rules.group = first_level;
        target.possible_levels = [=] { return namer.possible_levels(is_photo); };
      }
      target.output = index;
      target.level = level;
      target.drops_sidecars = output.encoding.drop.covers_sidecar();
      targets.push_back(std::move(target));
    }
  }
  return targets;
}

}  // namespace framepipe::pipeline
