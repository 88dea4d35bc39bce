#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/memory.h"
#include "pipeline/config/config.h"
#include "pipeline/engine/scheduler.h"

/// Divides a worker's memory among all that an input needs, in this order:
///
/// 1. What cannot shrink: the rings of the stages that delay frames, and each sink's least.
/// 2. The lanes, which shrink to stay within half of the rest if they can.
/// 3. The decoder and the sinks, which share what is left. Each side may have what the other does
///    not want, and if both want more than half, each gets half.
namespace framepipe::pipeline {

/// For people: `96 MiB on the host, 1.2 GiB on the GPU`.
std::string describe_memory(MemoryAmount amount);

/// For people: `3 streams of 8 frames`.
std::string describe_sizes(BatchSizes sizes);

/// What is charged to `device`'s budgets now.
MemoryAmount memory_in_use(const Device& device);

/// The frames that give a GPU launch enough work to hide its cost: 8 at 4K.
int frames_for_a_launch(const FrameFormat& format);

/// What all the lanes take.
MemoryAmount lane_memory(const Executor& executor, BatchSizes sizes);

/// The settings' own sizes, or else ones that are fast, quick to set up, and leave half of what the
/// rings leave of `room` if they can. Throws OutOfMemory if none fit.
BatchSizes choose_sizes(const Executor& executor, const Settings& settings, MemoryAmount room,
                        std::optional<std::int64_t> expected_frames);

/// All that claims a part of the memory.
struct MemoryClaims {
  const Executor& executor;
  std::optional<std::int64_t> expected_frames;
  std::vector<MemoryDemand> sinks;
  /// Chooses a decoder that keeps within the amount if it can, in place of any chosen before.
  std::function<decode::DecoderPlan(MemoryAmount)> choose_decoder;
};

struct MemoryPlan {
  BatchSizes sizes;
  std::vector<MemoryAmount> sinks;  ///< from each one's least to its most
};

/// The decoder that was chosen last is part of the result. Throws OutOfMemory, with the cause, if
/// `room` is too small for what cannot shrink.
MemoryPlan divide_memory(const MemoryClaims& claims, const Settings& settings, MemoryAmount room);

/// Prepares `scheduler`. Another program may have taken memory since `sizes` were chosen, so those
/// that the settings leave open shrink until the lanes fit. Returns the sizes that did.
BatchSizes prepare_or_shrink(Scheduler& scheduler, Executor& executor, BatchSizes sizes,
                             const Settings& settings);

}  // namespace framepipe::pipeline
