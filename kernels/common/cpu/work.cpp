#include "kernels/common/cpu/work.h"

#include <algorithm>
#include <memory>
#include <vector>

namespace framepipe::kernels {

void for_each_tile(ThreadPool& threads, const Plane& plane, int tile_width, int tile_height,
                   const TileBody& body) {
  const int columns = ceil_div(plane.width, tile_width);
  const int rows = ceil_div(plane.height, tile_height);
  threads.parallel_for(plane.frames * rows * columns, [&](int index) {
    const int x = index % columns * tile_width;
    const int y = index / columns % rows * tile_height;
    body({.frame = index / columns / rows,
          .x = x,
          .y = y,
          .width = std::min(tile_width, plane.width - x),
          .height = std::min(tile_height, plane.height - y)});
  });
}

void for_each_band(ThreadPool& threads, const Plane& plane, int least_height,
                   const TileBody& body) {
  // Spare bands even out the load when a core is also decoding or encoding.
  constexpr int kBandsPerThread = 4;
  const int wanted = threads.size() == 1 ? 1 : kBandsPerThread * threads.size();
  const int height = std::max(least_height, ceil_div(plane.height, ceil_div(wanted, plane.frames)));
  for_each_tile(threads, plane, plane.width, round_up(height, 2), body);
}

std::byte* workspace_bytes(std::size_t bytes) {
  thread_local std::vector<std::byte> memory;
  std::size_t space = bytes + kRowAlignment;
  if (memory.size() < space) memory = std::vector<std::byte>(space);
  void* start = memory.data();
  return static_cast<std::byte*>(std::align(kRowAlignment, bytes, start, space));
}

}  // namespace framepipe::kernels
