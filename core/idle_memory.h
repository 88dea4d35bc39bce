#pragma once

// Memory that is kept from one input for the next. A GPU's driver takes milliseconds to allocate or
// free a block, and holds up every other thread's work meanwhile.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <utility>

#include "core/memory.h"

namespace framepipe {

/// Something that holds memory which nobody uses now, and gives it up on demand. Thread-safe.
class IdleMemory {
 public:
  virtual ~IdleMemory() = default;

  virtual std::size_t idle_device_bytes() const = 0;
  virtual void release_idle() = 0;
};

/// Blocks that earlier inputs have done with, for later requests of the same size.
class SpareBlocks final : public IdleMemory {
 public:
  /// A block is freed once this many collections have come after its own.
  static constexpr int kLifetime = 4;

  /// Keeps the blocks that are offered, by any thread, while `let_go` runs.
  void collect(const std::function<void()>& let_go);

  /// Frees the block, unless a collection is under way.
  void offer(MemorySpace space, std::size_t bytes, Buffer block);

  /// Null if there is none of that size.
  Buffer take(MemorySpace space, std::size_t bytes);

  std::size_t idle_device_bytes() const override;
  void release_idle() override;

 private:
  struct Spare {
    Buffer block;
    std::int64_t collection = 0;
  };
  using Spares = std::multimap<std::pair<MemorySpace, std::size_t>, Spare>;

  mutable std::mutex mutex_;
  Spares spares_;
  std::int64_t collections_ = 0;
  bool is_collecting_ = false;
};

}  // namespace framepipe
