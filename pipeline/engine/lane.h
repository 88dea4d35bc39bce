#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/device.h"

namespace framepipe::pipeline {

/// The sizes of the buffers that a batch needs at once on its way through a graph.
struct Footprint {
  std::vector<std::size_t> work;       ///< in the device's own space
  std::vector<std::size_t> downloads;  ///< pinned; none on the CPU

  std::size_t bytes(MemorySpace space, const Device& device) const;
  bool operator==(const Footprint&) const = default;
};

struct LanePools {
  BufferPool work;
  BufferPool downloads;
};

/// How long a lane's stream spent on each part of a batch, in milliseconds.
struct LaneTimes {
  double upload = 0;
  double download = 0;
  std::vector<double> stages;
};

/// Carries one batch at a time, on its own stream and with its own events. It has its own pools
/// too, since a pool's buffers may be reused safely only within one stream.
class Lane {
 public:
  /// The activities that `mark` takes, besides a stage's index.
  static constexpr int kIdle = -1;
  static constexpr int kUpload = -2;
  static constexpr int kDownload = -3;

  explicit Lane(Device& device);

  Stream& stream() const { return *stream_; }
  LanePools& pools() { return pools_; }

  /// Makes the pools hold just these buffers, so that no batch allocates. Throws OutOfMemory.
  void reserve(const Footprint& footprint);
  const Footprint& reserved() const { return reserved_; }

  /// Forgets the marks of the last batch, whose events are then reused.
  void start_batch() { activities_.clear(); }

  /// Records an event after all that is queued. The time since the mark before it counts as
  /// `activity`.
  const Event& mark(int activity);

  /// Waits for the batch's last mark.
  LaneTimes wait_for_times(std::size_t stage_count) const;

 private:
  Device& device_;
  std::unique_ptr<Stream> stream_;
  LanePools pools_;
  Footprint reserved_;
  std::vector<std::unique_ptr<Event>> events_;
  std::vector<int> activities_;  ///< of this batch's events
};

}  // namespace framepipe::pipeline
