#pragma once

#include <algorithm>

#include "core/cpu_device.h"
#include "core/gpu_device.h"

/// Simple arithmetic is written once, as a row kernel that both back ends run:
///
///     struct RowKernel {
///       static constexpr int kGpuWidth = 8;  // samples for each GPU thread
///       template <int N>
///       FRAMEPIPE_HD void run(int frame, int y, int x) const;  // samples x to x + N - 1 of a row
///     };
///
/// A row kernel is plain data, which is copied to the device. To compile it for the GPU, name it in
/// FRAMEPIPE_CUDA_ROW_KERNEL in a .cu file beside it.
namespace framepipe::kernels {

/// The positions that a kernel covers.
struct Extent {
  int width = 0;
  int height = 0;
  int frames = 0;
};

inline Extent extent_of(const Plane& plane) { return {plane.width, plane.height, plane.frames}; }

/// Defined in row_kernel.cuh.
template <typename RowKernel>
void launch_on(CudaStream& stream, Extent extent, const RowKernel& kernel);

/// The kernel that calls `task(frame, row, column)` for each tile of a grid.
template <typename Task>
struct EachTile {
  static constexpr int kGpuWidth = 1;

  Task task;
  int columns = 0;

  template <int N>
  FRAMEPIPE_HD void run(int frame, int row, int x) const {
    for (int column = x; column < std::min(x + N, columns); ++column) task(frame, row, column);
  }
};

namespace detail {

template <typename RowKernel>
inline constexpr bool kIsTiled = false;
template <typename Task>
inline constexpr bool kIsTiled<EachTile<Task>> = true;

/// Long enough to pay for finding the rows, and a divisor of the usual widths.
inline constexpr int kCpuWidth = 128;

/// `kernel` is a copy, so that the compiler knows that no store to a plane changes it.
template <typename RowKernel>
[[gnu::flatten]] void run_rows(const RowKernel kernel, int frame, int top, int bottom, int width) {
  for (int y = top; y < bottom; ++y) {
    for (int x = 0; x < width; x += kCpuWidth) kernel.template run<kCpuWidth>(frame, y, x);
  }
}

#if defined(__x86_64__) && !defined(__CUDACC__)
/// FMA is left off, so that every x86 machine gives the same result.
template <typename RowKernel>
[[gnu::flatten, gnu::target("avx2")]] void run_rows_avx2(const RowKernel kernel, int frame, int top,
                                                         int bottom, int width) {
  run_rows(kernel, frame, top, bottom, width);
}

template <typename RowKernel>
auto best_run_rows() {
  return __builtin_cpu_supports("avx2") ? run_rows_avx2<RowKernel> : run_rows<RowKernel>;
}
#else
template <typename RowKernel>
auto best_run_rows() {
  return run_rows<RowKernel>;
}
#endif

}  // namespace detail

template <typename RowKernel>
void launch_on(CpuStream& stream, Extent extent, const RowKernel& kernel) {
  constexpr int kPositionsPerTask = detail::kIsTiled<RowKernel> ? 1 << 9 : 1 << 16;
  const int rows_per_task = ceil_div(kPositionsPerTask, extent.width);
  const int bands = ceil_div(extent.height, rows_per_task);
  const auto run_rows = detail::best_run_rows<RowKernel>();
  stream.threads().parallel_for(extent.frames * bands, [&](int task) {
    const int top = task % bands * rows_per_task;
    run_rows(kernel, task / bands, top, std::min(top + rows_per_task, extent.height), extent.width);
  });
}

/// Queues `kernel` for every position of `extent`, in no fixed order.
template <typename RowKernel>
void launch(Stream& stream, Extent extent, const RowKernel& kernel) {
  if (extent.width == 0 || extent.height == 0 || extent.frames == 0) return;
  if constexpr (kWithCuda) {  // a build without CUDA has no such overload to link
    if (stream.backend() == Backend::kCuda)
      return launch_on(static_cast<CudaStream&>(stream), extent, kernel);
  }
  launch_on(static_cast<CpuStream&>(stream), extent, kernel);
}

/// The kernel that calls `task(frame, item)` for each item, for work that does not come in rows.
template <typename Task>
struct EachItem {
  static constexpr int kGpuWidth = 1;

  Task task;
  int items = 0;

  template <int N>
  FRAMEPIPE_HD void run(int frame, int /*y*/, int x) const {
    for (int item = x; item < std::min(x + N, items); ++item) task(frame, item);
  }
};

template <typename Task>
void launch_each(Stream& stream, int frames, int items, const Task& task) {
  launch(stream, {items, 1, frames}, EachItem<Task>{task, items});
}

template <typename Task>
void launch_tiles(Stream& stream, Extent tiles, const Task& task) {
  launch(stream, tiles, EachTile<Task>{task, tiles.width});
}

}  // namespace framepipe::kernels
