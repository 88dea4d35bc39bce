#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <string>

namespace framepipe {

enum class MemorySpace : std::uint8_t { kHost, kDevice };

/// Memory that is freed, or goes back to its pool, when the last holder lets go.
using Buffer = std::shared_ptr<std::byte>;

inline constexpr std::size_t kNoMemoryLimit = std::numeric_limits<std::size_t>::max();

/// Bytes on the host and on the GPU.
struct MemoryAmount {
  std::size_t host = 0;
  std::size_t device = 0;

  MemoryAmount operator+(MemoryAmount other) const {
    return {host + other.host, device + other.device};
  }

  /// A part that would be negative is zero instead.
  MemoryAmount operator-(MemoryAmount other) const {
    return {host - std::min(host, other.host), device - std::min(device, other.device)};
  }

  bool fits_in(MemoryAmount room) const { return host <= room.host && device <= room.device; }
};

/// What one user of memory asks of the plan, which grants it an amount between the two.
struct MemoryDemand {
  MemoryAmount least;  ///< it cannot run with less
  MemoryAmount most;   ///< it would make no use of more; never below `least`
};

/// For people: `1.5 GiB`.
std::string describe_bytes(std::size_t bytes);

/// Counts the bytes in use in one memory space, and enforces its cap. Thread-safe.
class MemoryBudget {
 public:
  MemoryBudget(MemorySpace space, std::size_t limit) : space_(space), limit_(limit) {}

  /// Throws OutOfMemory if the cap would be passed.
  void reserve(std::size_t bytes);
  void release(std::size_t bytes) { used_ -= bytes; }

  std::size_t limit() const { return limit_; }
  std::size_t used() const { return used_; }
  std::size_t peak() const { return peak_; }

 private:
  MemorySpace space_;
  std::size_t limit_;
  std::atomic<std::size_t> used_ = 0;
  std::atomic<std::size_t> peak_ = 0;
};

/// Keeps released buffers for the next request of the same size, so that a steady stream of frames
/// allocates nothing. It grows rather than waits. Thread-safe; buffers may outlive the pool.
///
/// A buffer is reusable as soon as it is released, even with work on it still queued. That is safe
/// if all its users share one stream, so each stream has pools of its own.
class BufferPool {
 public:
  using Allocator = std::function<Buffer(std::size_t bytes)>;

  explicit BufferPool(Allocator allocate);

  Buffer acquire(std::size_t bytes);

  /// Frees the buffers that nobody holds.
  void trim();

 private:
  struct FreeList;

  Allocator allocate_;
  std::shared_ptr<FreeList> free_;
};

}  // namespace framepipe
