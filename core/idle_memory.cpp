#include "core/idle_memory.h"

#include <iterator>

namespace framepipe {

void SpareBlocks::collect(const std::function<void()>& let_go) {
  std::unique_lock lock(mutex_);
  ++collections_;
  is_collecting_ = true;
  lock.unlock();
  let_go();
  lock.lock();
  is_collecting_ = false;
  std::erase_if(spares_, [&](const auto& spare) {
    return collections_ - spare.second.collection >= kLifetime;
  });
}

void SpareBlocks::offer(MemorySpace space, std::size_t bytes, Buffer block) {
  const std::scoped_lock lock(mutex_);
  if (is_collecting_) spares_.insert({{space, bytes}, {std::move(block), collections_}});
}

Buffer SpareBlocks::take(MemorySpace space, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  const auto [first, end] = spares_.equal_range({space, bytes});
  if (first == end) return nullptr;
  // The newest goes first, so that a surplus grows old and is freed.
  return std::move(spares_.extract(std::prev(end)).mapped().block);
}

std::size_t SpareBlocks::idle_device_bytes() const {
  const std::scoped_lock lock(mutex_);
  std::size_t bytes = 0;
  for (const auto& [kind, spare] : spares_)
    if (kind.first == MemorySpace::kDevice) bytes += kind.second;
  return bytes;
}

void SpareBlocks::release_idle() {
  const std::scoped_lock lock(mutex_);
  spares_.clear();
}

}  // namespace framepipe
