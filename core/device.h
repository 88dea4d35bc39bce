#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/idle_memory.h"
#include "core/memory.h"
#include "core/stream.h"

namespace framepipe {

/// Where a chain runs: one GPU, or the CPU's threads. Thread-safe. Buffers may outlive it; streams,
/// events and pools may not.
class Device {
 public:
  virtual ~Device() = default;

  virtual Backend backend() const = 0;
  virtual std::string name() const = 0;
  virtual std::unique_ptr<Stream> make_stream() = 0;
  virtual std::unique_ptr<Event> make_event() = 0;

  /// A stream whose kernels go ahead of those that other streams have waiting.
  virtual std::unique_ptr<Stream> make_urgent_stream() { return make_stream(); }

  /// The memory that this device's kernels work in: the GPU's, or else the host's.
  MemorySpace space() const {
    return backend() == Backend::kCuda ? MemorySpace::kDevice : MemorySpace::kHost;
  }

  /// Uninitialized memory, aligned for any plane and charged to the budget. A GPU's host memory is
  /// pinned. Throws OutOfMemory.
  Buffer allocate(MemorySpace space, std::size_t bytes);

  BufferPool make_pool(MemorySpace space) {
    return BufferPool([this, space](std::size_t bytes) { return allocate(space, bytes); });
  }

  /// A copy of `values` that this device's kernels can read, complete on return.
  template <typename T>
  Buffer upload(std::span<const T> values) {
    return upload_bytes(std::as_bytes(values));
  }

  MemoryBudget& budget(MemorySpace space) const {
    return space == MemorySpace::kHost ? *host_budget_ : *device_budget_;
  }

  /// What could still be allocated: what is left under the cap, but no more than the GPU's free
  /// memory or the host's total memory. Idle memory counts as free.
  std::size_t available_bytes(MemorySpace space) const;

  /// Calls `let_go`, and keeps the blocks that are released meanwhile for later calls of
  /// `allocate`. No work on them may still be queued. Under a cap it keeps none.
  void recycle(const std::function<void()>& let_go);

  /// What `recycle` keeps.
  std::shared_ptr<IdleMemory> spare_blocks() const { return spares_; }

  /// Has an allocation that fails release `idle` and try again, as it does its own spare blocks.
  /// Call it before other threads use the device.
  void count_on(const std::shared_ptr<IdleMemory>& idle) { idle_.push_back(idle); }

  /// Releases all idle memory, unless that many bytes of the GPU's are free without it. It is for
  /// the driver's own allocations, which cannot be tried again.
  void make_room(std::size_t device_bytes);

 protected:
  /// `max_memory` caps the host and the device, each on its own.
  explicit Device(std::size_t max_memory);

  virtual Buffer allocate_uncounted(MemorySpace space, std::size_t bytes) = 0;
  virtual std::size_t free_device_bytes() const = 0;

 private:
  Buffer upload_bytes(std::span<const std::byte> bytes);
  Buffer find_block(MemorySpace space, std::size_t bytes);
  void release_idle_memory();

  std::shared_ptr<MemoryBudget> host_budget_;
  std::shared_ptr<MemoryBudget> device_budget_;
  std::shared_ptr<SpareBlocks> spares_ = std::make_shared<SpareBlocks>();
  std::vector<std::weak_ptr<IdleMemory>> idle_{spares_};
};

}  // namespace framepipe
