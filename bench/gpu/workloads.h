#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bench/gpu/peer.h"
#include "pipeline/config/chain.h"

namespace framepipe::bench {

/// A row of the performance table.
struct Workload {
  std::string name;
  pipeline::StageUse stage;
  /// A peer's ways to make each of the stage's outputs. Empty if no peer has such a call.
  std::function<std::vector<Ways>(Peer&)> peer_ways;
  bool on_sky = false;
  /// If set, it runs on whole 4:2:0 frames with these tags, and not on one plane.
  std::optional<ColorTags> color;
};

pipeline::StageUse use_stage(const std::string& name,
                             const std::map<std::string, Value>& values = {});

std::vector<Workload> all_workloads();

}  // namespace framepipe::bench
