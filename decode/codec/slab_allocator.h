#pragma once

#include <cstddef>

#include "core/memory.h"

namespace framepipe::decode {

/// An allocator for a BufferPool that cuts blocks of one size out of a few large ones. Each call to
/// the GPU's driver to allocate or free holds up every other thread's, and hundreds of frames may
/// wait for their turn. Blocks of another size, or beyond `planned_blocks`, are allocated singly.
BufferPool::Allocator slab_allocator(BufferPool::Allocator allocate, std::size_t block_bytes,
                                     std::size_t planned_blocks);

}  // namespace framepipe::decode
