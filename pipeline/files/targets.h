#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "encode/files/rules.h"
#include "pipeline/config/config.h"
#include "pipeline/files/inputs.h"

/// Names the files that each input becomes, and makes sure that none replaces what it must not.
namespace framepipe::pipeline {

/// One file, or one set of images, that an input becomes.
struct Target {
  int output = 0;  ///< among the config's
  int level = 0;
  std::filesystem::path path;                                     ///< as SinkSetup's
  std::string address;                                            ///< as SinkSetup's
  std::function<std::filesystem::path(std::int64_t)> image_path;  ///< as SinkSetup's
  /// The names that the output's levels may have had, with other sigmas. Null but for a pyramid.
  std::function<std::vector<Target>()> possible_levels;
  encode::FileRules rules;
  bool drops_sidecars = false;

  bool is_video() const;
};

/// Fills in the placeholders of every output and level. Relative paths go under `folder`. Throws a
/// UsageError if an output's keys do not suit its default path.
std::vector<Target> name_targets(const Config& config, const InputName& input, bool is_photo,
                                 const std::filesystem::path& folder);

}  // namespace framepipe::pipeline
