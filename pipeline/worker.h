#pragma once

#include <memory>
#include <vector>

#include "pipeline/memory_plan.h"

namespace framepipe::pipeline {

/// Processes inputs one after another. It has a device, its lanes, and a share of the machine.
struct Worker {
  std::unique_ptr<Device> device;
  std::unique_ptr<Scheduler> scheduler;
  int threads = 1;
  MemoryAmount room;
};

/// What a run has to do, which decides how many inputs it is worth having in flight.
struct Workload {
  int inputs = 1;
  bool only_photos = false;
};

/// The workers that the settings ask for, or that suit the work, on every device. With the `auto`
/// back end, says which it took. Throws an Error if a GPU that was asked for cannot be used.
std::vector<Worker> open_workers(const Settings& settings, Workload workload = {});

}  // namespace framepipe::pipeline
