#pragma once

#include "core/plane.h"
#include "kernels/common/border.h"
#include "kernels/common/cuda/samples.cuh"

namespace framepipe::kernels::cuda {

struct Area {
  int left;
  int top;
  int right;   ///< exclusive, and within the plane
  int bottom;  ///< exclusive; rows past the plane's last are reflected
};

/// Shares the chunks that touch `area` among a one-dimensional block, in reading order, and calls
/// `visit(chunk, x, y)` for each. A thread asks for several before it uses the first, since it
/// takes many bytes in flight to keep the memory busy.
template <typename T, typename Visit>
__device__ void for_each_chunk(const Plane& plane, int frame, const Area& area, Visit&& visit) {
  constexpr int kInFlight = 4;
  constexpr int kLength = Chunk<T>::kLength;
  if (area.right <= area.left) return;
  const int left = area.left / kLength * kLength;
  const int chunks = ceil_div(area.right - left, kLength);
  const int step_x = blockDim.x % chunks * kLength;
  const int step_y = blockDim.x / chunks;

  int x = left + threadIdx.x % chunks * kLength;
  int y = area.top + threadIdx.x / chunks;
  while (y < area.bottom) {
    Chunk<T> loaded[kInFlight];
    int2 places[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      places[i] = {x, y};
      if (y < area.bottom)
        loaded[i] = Chunk<T>::load(plane.row<T>(frame, reflect_index(y, plane.height)) + x);
      x += step_x;
      y += step_y;
      if (x >= area.right) {
        x -= chunks * kLength;
        ++y;
      }
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (places[i].y < area.bottom) visit(loaded[i], places[i].x, places[i].y);
    }
  }
}

/// Calls `visit(chunk, index)` for each sample of `area`, likewise.
template <typename T, typename Visit>
__device__ void for_each_sample(const Plane& plane, int frame, const Area& area, Visit&& visit) {
  constexpr int kLength = Chunk<T>::kLength;
  if (area.right <= area.left) return;
  const int left = min(round_up(area.left, kLength), area.right);
  const int right = max(area.right / kLength * kLength, left);
  for_each_chunk<T>(plane, frame, {left, area.top, right, area.bottom},
                    [&](const Chunk<T>& chunk, int /*x*/, int /*y*/) {
#pragma unroll
                      for (int i = 0; i < kLength; ++i) visit(chunk, i);
                    });

  // The parts of chunks at each side are apart, so that the loop above has nothing to check.
  const int sides = (left > area.left ? 1 : 0) + (right < area.right ? 1 : 0);
  for (int part = threadIdx.x; part < sides * (area.bottom - area.top); part += blockDim.x) {
    const int x = left > area.left && part % sides == 0 ? area.left / kLength * kLength : right;
    const auto chunk = Chunk<T>::load(
        plane.row<T>(frame, reflect_index(area.top + part / sides, plane.height)) + x);
#pragma unroll
    for (int i = 0; i < kLength; ++i) {
      if (x + i >= area.left && x + i < area.right) visit(chunk, i);
    }
  }
}

__device__ inline Area whole(const Plane& plane) { return {0, 0, plane.width, plane.height}; }

/// The rows of `area` that fall to `block`, when the grid's blocks along x share them evenly.
__device__ inline Area share_of(const Area& area, int block) {
  const int rows = area.bottom - area.top;
  const int blocks = gridDim.x;
  return {area.left, area.top + rows * block / blocks, area.right,
          area.top + rows * (block + 1) / blocks};
}

}  // namespace framepipe::kernels::cuda
