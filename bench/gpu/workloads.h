#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "bench/gpu/peers.h"
#include "pipeline/config/chain.h"

namespace framepipe::bench {

/// For each of a stage's outputs, the ways in which peers can make it. The fastest of each counts.
using PeerChoices = std::vector<std::vector<Peer>>;

/// A row of the performance table.
struct Workload {
  std::string name;
  pipeline::StageUse stage;
  std::function<PeerChoices(Peers&)> peers;  ///< empty if NVIDIA's libraries have no such call
  bool on_sky = false;
  /// If set, it runs on whole 4:2:0 frames with these tags, and not on one plane.
  std::optional<ColorTags> color;
};

pipeline::StageUse use_stage(const std::string& name,
                             const std::map<std::string, Value>& values = {});

std::vector<Workload> all_workloads();

}  // namespace framepipe::bench
