#pragma once

#include <cstddef>
#include <cstdint>

#include "core/batch.h"

namespace framepipe {

enum class Backend : std::uint8_t { kCpu, kCuda };

/// A point in a stream's work. One that was never recorded counts as reached.
class Event {
 public:
  virtual ~Event() = default;

  /// Blocks the calling thread until the point is reached.
  virtual void synchronize() const = 0;

  /// Both points must have been reached.
  virtual double milliseconds_since(const Event& earlier) const = 0;
};

/// A queue of work that runs in order. A CUDA stream returns at once; a CPU stream does the work,
/// on its threads, before it returns. So code that works on CUDA streams works on both.
class Stream {
 public:
  virtual ~Stream() = default;

  virtual Backend backend() const = 0;

  /// Copies between planes of one shape and frame count, in any memory spaces and at any pitch.
  virtual void copy(const Plane& from, const Plane& to) = 0;
  virtual void copy_bytes(const void* from, void* to, std::size_t bytes) = 0;
  virtual void clear(void* data, std::size_t bytes) = 0;

  virtual void record(Event& event) = 0;

  /// Holds back later work in this stream until `event` is reached.
  virtual void wait(const Event& event) = 0;
  virtual void synchronize() = 0;

  void copy_batch(const Batch& from, const Batch& to) {
    for (int plane = 0; plane < from.format.plane_count(); ++plane)
      copy(from.planes[plane], to.planes[plane]);
  }
};

}  // namespace framepipe
