#include "core/device.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "framepipe/error.h"

namespace framepipe {

Device::Device(std::size_t max_memory)
    : host_budget_(std::make_shared<MemoryBudget>(MemorySpace::kHost, max_memory)),
      device_budget_(std::make_shared<MemoryBudget>(MemorySpace::kDevice, max_memory)) {}

Buffer Device::allocate(MemorySpace space, std::size_t bytes) {
  const auto& account = space == MemorySpace::kHost ? host_budget_ : device_budget_;
  account->reserve(bytes);
  Buffer block;
  try {
    block = find_block(space, bytes);
  } catch (...) {
    account->release(bytes);
    throw;
  }
  return {block.get(),
          [block, account, space, bytes, spares = std::weak_ptr(spares_)](std::byte*) mutable {
            account->release(bytes);
            if (const auto keeper = spares.lock()) keeper->offer(space, bytes, std::move(block));
          }};
}

Buffer Device::find_block(MemorySpace space, std::size_t bytes) {
  if (Buffer spare = spares_->take(space, bytes)) return spare;
  try {
    return allocate_uncounted(space, bytes);
  } catch (const OutOfMemory&) {
    release_idle_memory();
    return allocate_uncounted(space, bytes);
  }
}

void Device::recycle(const std::function<void()>& let_go) {
  if (host_budget_->limit() != kNoMemoryLimit) return let_go();
  spares_->collect(let_go);
}

void Device::make_room(std::size_t device_bytes) {
  if (free_device_bytes() < device_bytes) release_idle_memory();
}

void Device::release_idle_memory() {
  for (const std::weak_ptr<IdleMemory>& each : idle_)
    if (const auto idle = each.lock()) idle->release_idle();
}

std::size_t Device::available_bytes(MemorySpace space) const {
  // Most of the host's memory that is not free is page cache, so its total is the better guide.
  auto machine = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  if (space == MemorySpace::kDevice) {
    machine = free_device_bytes();
    for (const std::weak_ptr<IdleMemory>& each : idle_)
      if (const auto idle = each.lock()) machine += idle->idle_device_bytes();
  }
  return std::min(machine, budget(space).limit() - budget(space).used());
}

Buffer Device::upload_bytes(std::span<const std::byte> bytes) {
  Buffer buffer = allocate(space(), bytes.size());
  const auto stream = make_stream();
  stream->copy_bytes(bytes.data(), buffer.get(), bytes.size());
  stream->synchronize();
  return buffer;
}

}  // namespace framepipe
