#include "decode/codec/slab_allocator.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <utility>

namespace framepipe::decode {

BufferPool::Allocator slab_allocator(BufferPool::Allocator allocate, std::size_t block_bytes,
                                     std::size_t planned_blocks) {
  constexpr std::size_t kSlabBytes = std::size_t{1} << 30;
  struct State {
    std::mutex mutex;
    Buffer slab;
    std::size_t left_in_slab = 0;
    std::size_t blocks_made = 0;
  };
  return [=, allocate = std::move(allocate), state = std::make_shared<State>()](std::size_t bytes) {
    if (bytes != block_bytes) return allocate(bytes);
    const std::scoped_lock lock(state->mutex);
    if (state->left_in_slab == 0) {
      const std::size_t wanted = planned_blocks - std::min(state->blocks_made, planned_blocks);
      const std::size_t blocks = std::max<std::size_t>(std::min(wanted, kSlabBytes / bytes), 1);
      state->slab = allocate(blocks * bytes);
      state->left_in_slab = blocks;
      state->blocks_made += blocks;
    }
    return Buffer(state->slab, state->slab.get() + --state->left_in_slab * bytes);
  };
}

}  // namespace framepipe::decode
