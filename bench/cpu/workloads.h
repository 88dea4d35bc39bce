#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "kernels/common/plane_kernel.h"
#include "tests/reference/pictures.h"

namespace framepipe::bench {

/// Turns one frame into its outputs.
using Step = std::function<void(const Plane& input, std::span<const Plane> outputs)>;

/// One way to do a workload.
struct Contender {
  std::string name;
  double tolerance = 1;  ///< against the reference
  std::function<Step(Device&, Stream&)> prepare;
};

struct Workload {
  std::string name;
  kernels::PlaneTraits plane;
  std::function<std::vector<reference::Image>(const reference::Image&)> expect;
  std::vector<Contender> contenders;  ///< framepipe, and then its peers
  reference::Content content = reference::Content::kScene;
  bool makes_floats = false;
};

std::vector<Workload> cpu_workloads(const kernels::PlaneTraits& plane);

}  // namespace framepipe::bench
