#pragma once

#include <cstddef>

#include "core/memory.h"

namespace framepipe::decode {

/// An allocator for a BufferPool that cuts blocks of one size out of one large one, taken at the
/// first call. Each call to the GPU's driver to allocate or free holds up every other thread's, and
/// a run's peak should not depend on how far its sessions happen to drift apart. Blocks of another
/// size, or beyond `planned_blocks`, are allocated singly.
BufferPool::Allocator slab_allocator(BufferPool::Allocator allocate, std::size_t block_bytes,
                                     std::size_t planned_blocks);

}  // namespace framepipe::decode
