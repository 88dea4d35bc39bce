#include "decode/codec/slab_allocator.h"

#include <memory>
#include <mutex>
#include <utility>

namespace framepipe::decode {

BufferPool::Allocator slab_allocator(BufferPool::Allocator allocate, std::size_t block_bytes,
                                     std::size_t planned_blocks) {
  struct State {
    std::mutex mutex;
    Buffer slab;
    std::size_t blocks_made = 0;
  };
  return [=, allocate = std::move(allocate), state = std::make_shared<State>()](std::size_t bytes) {
    const std::scoped_lock lock(state->mutex);
    if (bytes != block_bytes || state->blocks_made == planned_blocks) return allocate(bytes);
    if (!state->slab) state->slab = allocate(planned_blocks * bytes);
    return Buffer(state->slab, state->slab.get() + state->blocks_made++ * bytes);
  };
}

}  // namespace framepipe::decode
