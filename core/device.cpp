#include "core/device.h"

#include <unistd.h>

#include <algorithm>

namespace framepipe {

Device::Device(std::size_t max_memory)
    : host_budget_(std::make_shared<MemoryBudget>(MemorySpace::kHost, max_memory)),
      device_budget_(std::make_shared<MemoryBudget>(MemorySpace::kDevice, max_memory)) {}

Buffer Device::allocate(MemorySpace space, std::size_t bytes) {
  const auto& account = space == MemorySpace::kHost ? host_budget_ : device_budget_;
  account->reserve(bytes);
  Buffer block;
  try {
    block = allocate_uncounted(space, bytes);
  } catch (...) {
    account->release(bytes);
    throw;
  }
  return {block.get(), [block, account, bytes](std::byte*) { account->release(bytes); }};
}

std::size_t Device::available_bytes(MemorySpace space) const {
  // Most of the host's memory that is not free is page cache, so its total is the better guide.
  const std::size_t machine =
      space == MemorySpace::kDevice
          ? free_device_bytes()
          : static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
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
