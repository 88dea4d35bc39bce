#pragma once

#include <string>
#include <vector>

#include "pipeline/config/config.h"

namespace framepipe::pipeline {

/// A frame at one point of a chain.
struct Snapshot {
  std::string label;
  Batch picture;
};

/// The first frame of `input`, and then each level after each stage, the outputs' own included.
/// Pictures shrink as their number grows, so that they make a sheet of a handy size.
std::vector<Snapshot> snapshot_stages(const Config& config, const decode::InputOptions& input);

/// The first frame of `input`, and what the first output makes of it. Neither picture is longer
/// than `long_side` pixels.
std::vector<Snapshot> snapshot_ends(const Config& config, const decode::InputOptions& input,
                                    int long_side);

}  // namespace framepipe::pipeline
