#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/camera_motion.h"
#include "core/format.h"
#include "core/memory.h"
#include "core/plane.h"

namespace framepipe {

/// What belongs to one frame, beside its samples.
struct FrameInfo {
  std::int64_t index = 0;     ///< from 0 at the input's first shown frame, even if trimmed
  std::int64_t pts = 0;       ///< on the outputs' timeline, in the recording's time base
  std::int64_t duration = 0;  ///< in the same units; above 0
  double seconds = 0;         ///< since the input's first shown frame, even if trimmed
  double arrival = 0;         ///< when it reached the program, in `steady_seconds`; 0 if unknown
  std::optional<double> sharpness;
  std::optional<CameraMotion> motion;
  std::shared_ptr<const void> side_data;  ///< the decoder's, for encoders; stages pass it on
};

/// Frames of one format, stacked in one allocation for each plane. Copies are shallow. Each plane
/// has its own reference count, so a stage that leaves a plane alone shares it and copies nothing.
struct Batch {
  FrameFormat format;
  MemorySpace space = MemorySpace::kHost;
  std::array<Plane, kMaxPlanes> planes{};
  std::array<std::shared_ptr<void>, kMaxPlanes> storage{};
  std::vector<FrameInfo> frames;

  int size() const { return static_cast<int>(frames.size()); }

  /// Gives `plane` fresh memory for this batch's frames. The buffer has room for `capacity` frames,
  /// so that a short batch reuses a full one's.
  void allocate_plane(int plane, BufferPool& pool, int capacity);

  void share_plane(int plane, const Batch& source) {
    planes[plane] = source.planes[plane];
    storage[plane] = source.storage[plane];
  }

  /// A view of `count` frames from `first` on, which shares this batch's memory.
  Batch slice(int first, int count) const;
};

/// A batch of `frames` with every plane from `pool`, which holds memory of `space`.
Batch allocate_batch(const FrameFormat& format, std::vector<FrameInfo> frames, MemorySpace space,
                     BufferPool& pool, int capacity);

/// The bytes that one frame takes in a batch.
std::size_t frame_bytes(const FrameFormat& format);

}  // namespace framepipe
