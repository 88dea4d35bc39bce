#include "core/batch.h"

#include <utility>

namespace framepipe {

void Batch::allocate_plane(int plane, BufferPool& pool, int capacity) {
  const PlaneShape shape = format.plane_shape(plane);
  Buffer buffer = pool.acquire(stacked_bytes(shape, capacity));
  planes[plane] = stack_at(buffer.get(), shape, size());
  storage[plane] = std::move(buffer);
}

Batch Batch::slice(int first, int count) const {
  Batch part{format, space, {}, storage, {frames.begin() + first, frames.begin() + first + count}};
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    part.planes[plane] = planes[plane].frame_range(first, count);
  }
  return part;
}

Batch allocate_batch(const FrameFormat& format, std::vector<FrameInfo> frames, MemorySpace space,
                     BufferPool& pool, int capacity) {
  Batch batch{.format = format, .space = space, .frames = std::move(frames)};
  for (int plane = 0; plane < format.plane_count(); ++plane)
    batch.allocate_plane(plane, pool, capacity);
  return batch;
}

std::size_t frame_bytes(const FrameFormat& format) {
  std::size_t bytes = 0;
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    bytes += stacked_bytes(format.plane_shape(plane), 1);
  }
  return bytes;
}

}  // namespace framepipe
