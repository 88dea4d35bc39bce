#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/setup_cache.h"
#include "decode/schedule/decoder_pool.h"
#include "pipeline/memory_plan.h"

namespace framepipe::pipeline {

/// Processes inputs one after another. It has a device, its lanes, and a share of the machine.
struct Worker {
  std::unique_ptr<Device> device;
  std::unique_ptr<Scheduler> scheduler;
  std::unique_ptr<SetupCache> cache;  ///< null under a cap on memory
  /// Shared by the workers of a GPU. Null on the CPU, under a cap on memory, and for a lone input.
  std::shared_ptr<decode::DecoderPool> decoders;
  int threads = 1;
  MemoryAmount room;
  std::optional<FrameFormat> last_format;  ///< of the latest input

  /// Before an input is planned: lets go of what earlier ones left, if it cannot suit this one.
  void expect(const FrameFormat& format);

  SetupCache* cache_for(const media::Recording& recording) const {
    return recording.is_photo ? cache.get() : nullptr;
  }
};

/// What a run has to do, which decides how many inputs it is worth having in flight.
struct Workload {
  int inputs = 1;
  bool only_photos = false;
  int photos = 0;  ///< with those that are done, so that a run that resumes takes the same encoder
};

/// The workers that the settings ask for, or that suit the work, on every device. With the `auto`
/// back end, says which it took. Throws an Error if a GPU that was asked for cannot be used.
std::vector<Worker> open_workers(const Settings& settings, Workload workload = {});

}  // namespace framepipe::pipeline
