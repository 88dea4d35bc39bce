#pragma once

#include <cstddef>
#include <functional>

#include "core/cpu_device.h"

namespace framepipe::kernels {

inline ThreadPool& threads_of(Stream& stream) { return static_cast<CpuStream&>(stream).threads(); }

/// A rectangle of one frame: what a thread takes at a time.
struct Tile {
  int frame = 0;
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  /// The tile widened by the samples that a filter reads around it. It may reach beyond the plane.
  Tile with_halo(int halo_x, int halo_y) const {
    return {frame, x - halo_x, y - halo_y, width + 2 * halo_x, height + 2 * halo_y};
  }
};

using TileBody = std::function<void(const Tile&)>;

/// Covers every frame of `plane` with tiles, which are cut short at the right and at the bottom.
void for_each_tile(ThreadPool& threads, const Plane& plane, int tile_width, int tile_height,
                   const TileBody& body);

/// Covers every frame with full-width bands that start on even rows, a few for each thread. All but
/// a frame's last are at least `least_height` high. The cuts vary with the number of threads, so
/// results must not depend on them.
void for_each_band(ThreadPool& threads, const Plane& plane, int least_height, const TileBody& body);

/// The calling thread's working memory, aligned as a plane is. It is valid until the thread's next
/// call, and stays in that core's cache from one tile to the next.
std::byte* workspace_bytes(std::size_t bytes);

template <typename T>
T* workspace(std::size_t count) {
  return reinterpret_cast<T*>(workspace_bytes(count * sizeof(T)));
}

}  // namespace framepipe::kernels
