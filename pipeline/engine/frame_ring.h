#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "core/device.h"

namespace framepipe::pipeline {

/// The frames that one step keeps from batch to batch, in memory that belongs to no lane.
///
/// A batch's own frames are read where they lie. Only those that a later batch needs are copied in,
/// once each. Keeping the lane's buffer instead would tie up a whole batch for a single frame.
///
/// Each batch calls `open`, queues its work, and calls `close`. The batches may be on different
/// streams: an event holds back each one's work until the one before has finished with the ring.
class FrameRing {
 public:
  FrameRing(const FrameFormat& format, int capacity, Device& device);

  int size() const { return size_; }

  /// What `reserve` takes, in the device's space.
  std::size_t bytes() const { return capacity_ * frame_bytes(storage_.format); }

  /// Takes the memory, unless it has already. Throws OutOfMemory.
  void reserve();

  /// The ring's frames and then those of `arrivals`, each as a batch of one.
  std::vector<Batch> open(Stream& stream, const Batch& arrivals);

  /// Keeps `count` of the `frames` that `open` gave, from `first` on, and drops the rest.
  void close(Stream& stream, std::span<const Batch> frames, int first, int count);

 private:
  int place_of(int frame) const { return (head_ + frame) % capacity_; }

  Device& device_;
  int capacity_;
  Batch storage_;  ///< has no frames until it is reserved
  std::unique_ptr<Event> closed_;
  int head_ = 0;  ///< the place of the oldest frame
  int size_ = 0;
};

}  // namespace framepipe::pipeline
