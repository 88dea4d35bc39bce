#include "pipeline/files/targets.h"

#include <fmt/core.h>

#include <set>
#include <string>
#include <utility>

#include "encode/image/image_type.h"
#include "encode/mux/container.h"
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
    if (is_set && !path.has(Placeholder::kFrame)) path.append(Placeholder::kFrame);

    const auto at_level = [=](int level) {
      PlaceholderValues own = values;
      own.level = std::to_string(level);
      own.sigma = level < std::ssize(sigmas) ? sigma_text(sigmas[level]) : "";
      return is_set        ? name_image_set(path, own, base)
             : text == "-" ? Target{.path = text}
                           : Target{.path = base / path.expand(own)};
    };
    for (int level = 0; level == 0 || level < std::ssize(sigmas); ++level) {
      Target target = at_level(level);
      if (path.has(Placeholder::kLevel) && !path.has(Placeholder::kSigma))
        target.at_level = at_level;
      target.output = index;
      target.level = level;
      targets.push_back(std::move(target));
    }
  }
  return targets;
}

}  // namespace framepipe::pipeline
