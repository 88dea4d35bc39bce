#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/memory.h"
#include "pipeline/config/config.h"
#include "pipeline/engine/scheduler.h"

namespace framepipe {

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

/// The settings' own sizes, or else ones that are fast, quick to set up, and leave half of `room`
/// to the decoder if they can. Throws OutOfMemory if none fit.
BatchSizes choose_sizes(const Executor& executor, const Settings& settings, MemoryAmount room,
                        std::optional<std::int64_t> expected_frames);

/// Prepares `scheduler`. Another program may have taken memory since `sizes` were chosen, so those
/// that the settings leave open shrink until the lanes fit. Returns the sizes that did.
BatchSizes prepare_or_shrink(Scheduler& scheduler, Executor& executor, BatchSizes sizes,
                             const Settings& settings);

}  // namespace framepipe
