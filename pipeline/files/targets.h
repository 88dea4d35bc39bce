#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <vector>

#include "pipeline/config/config.h"
#include "pipeline/files/inputs.h"

namespace framepipe {

/// One file, or one set of images, that an input becomes.
struct Target {
  int output = 0;  ///< among the config's
  int level = 0;
  std::filesystem::path path;                                     ///< as SinkSetup's
  std::function<std::filesystem::path(std::int64_t)> image_path;  ///< as SinkSetup's
};

/// Fills in the placeholders of every output and level. Relative paths go under `folder`. Throws a
/// UsageError if an output's keys do not suit its default path.
std::vector<Target> name_targets(const Config& config, const InputName& input, bool is_photo,
                                 const std::filesystem::path& folder);

}  // namespace framepipe
