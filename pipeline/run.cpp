#include "pipeline/run.h"

#include <algorithm>
#include <utility>

#include "decode/sidecar_names.h"
#include "framepipe/error.h"

namespace framepipe {
namespace {

std::vector<Target> unnamed_targets(const OutputConfig& output) {
  std::vector<Target> targets(std::max<std::size_t>(output.level_sigmas.size(), 1));
  for (int level = 0; level < std::ssize(targets); ++level) targets[level].level = level;
  return targets;
}

}  // namespace

Run::Run(Config config, RunOptions options)
    : config_(std::move(config)),
      options_(std::move(options)),
      inputs_(find_inputs(options_.inputs)),
      claims_(options_.existing) {
  if (std::count(options_.inputs.begin(), options_.inputs.end(), "-") > 1) {
    throw UsageError("standard input can be read only once");
  }
  claims_.add_input(config_.file);
  for (const InputName& input : inputs_) {
    for (const std::filesystem::path& file : input.files()) claims_.add_input(file);
    for (const std::filesystem::path& file : decode::sidecar_names(input.path))
      claims_.add_input(file);
  }
  for (const auto& [name, path] : options_.extra_files) claims_.claim_extra(path, name);

  // Opening every input would cost as much as processing a photo, so this goes by their names.
  for (int position = 0; position < std::ssize(inputs_); ++position) {
    std::vector<std::filesystem::path>& paths = expected_outputs_.emplace_back();
    for (Target& target : claim_names(position, inputs_[position].looks_like_photo())) {
      paths.push_back(std::move(target.path));
    }
  }
}

std::vector<Target> Run::claim_targets(int position, const Recording& recording) {
  std::vector<Target> targets = claim_names(position, recording.is_photo);
  if (options_.make_sink) return targets;
  for (const Target& target : targets) claims_.check_companions(target, recording);
  return targets;
}

std::vector<Target> Run::claim_names(int position, bool is_photo) {
  if (options_.discard_output) return {};
  if (options_.make_sink) return unnamed_targets(config_.outputs.front());
  const InputName& input = inputs_[position];
  return claims_.claim(name_targets(config_, input, is_photo, options_.output_folder), input,
                       position);
}

}  // namespace framepipe
