#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "encode/sink.h"
#include "pipeline/config/chain.h"

namespace framepipe::pipeline {

inline constexpr std::size_t kMaxOutputs = 32;

struct OutputConfig {
  std::optional<std::string> path;  ///< a PathTemplate; empty for the default
  Chain chain;                      ///< goes on from the shared chain
  encode::EncodeSettings encoding;
  std::vector<double> level_sigmas;  ///< empty unless the chains end in levels
};

/// The PathTemplate of an output that has none.
std::string default_path(std::string_view extension = ".mp4");

/// The outputs of the config `root`, which go on from `shared`; at least one. `path_flag` is the
/// path of `-o`. Throws a UsageError.
std::vector<OutputConfig> read_outputs(const ConfigNode& root, const Chain& shared,
                                       const std::optional<std::string>& path_flag);

/// Removes the output's encoding keys if `-o` names another kind of file, which they would not
/// suit.
void retarget_output(ConfigNode& root, const std::string& path_flag);

}  // namespace framepipe::pipeline
