#include "core/memory.h"

#include <fmt/core.h>

#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "framepipe/error.h"

namespace framepipe {

std::string describe_bytes(std::size_t bytes) {
  const double mebibytes = static_cast<double>(bytes) / (1 << 20);
  if (mebibytes >= 1024) return fmt::format("{:.1f} GiB", mebibytes / 1024);
  if (mebibytes >= 1) return fmt::format("{:.0f} MiB", mebibytes);
  return fmt::format("{:.0f} KiB", mebibytes * 1024);
}

void MemoryBudget::reserve(std::size_t bytes) {
  std::size_t before = used_;
  do {
    if (bytes > limit_ - before) {
      throw OutOfMemory(fmt::format(
          "{} more of {} memory would pass the cap of {} (--max-memory)", describe_bytes(bytes),
          space_ == MemorySpace::kHost ? "host" : "GPU", describe_bytes(limit_)));
    }
  } while (!used_.compare_exchange_weak(before, before + bytes));

  std::size_t peak = peak_;
  while (peak < before + bytes && !peak_.compare_exchange_weak(peak, before + bytes)) {
  }
}

struct BufferPool::FreeList {
  std::mutex mutex;
  std::map<std::size_t, std::vector<Buffer>> by_size;
};

BufferPool::BufferPool(Allocator allocate)
    : allocate_(std::move(allocate)), free_(std::make_shared<FreeList>()) {}

Buffer BufferPool::acquire(std::size_t bytes) {
  Buffer block;
  {
    const std::scoped_lock lock(free_->mutex);
    if (std::vector<Buffer>& idle = free_->by_size[bytes]; !idle.empty()) {
      block = std::move(idle.back());
      idle.pop_back();
    }
  }
  if (!block) block = allocate_(bytes);

  std::byte* data = block.get();
  return {data, [block = std::move(block), bytes, pool = std::weak_ptr(free_)](std::byte*) mutable {
            if (const auto list = pool.lock()) {
              const std::scoped_lock lock(list->mutex);
              list->by_size[bytes].push_back(std::move(block));
            }
          }};
}

void BufferPool::trim() {
  const std::scoped_lock lock(free_->mutex);
  free_->by_size.clear();
}

}  // namespace framepipe
