#pragma once

// The encoders' kernels are written once, in integer arithmetic, and both back ends run them. That
// is why the CPU and the GPU give the same bytes, and why a machine with no GPU can test them.
//
// A kernel is plain data with a call operator, and a .cu file names it in one of launch.cuh's
// macros. There are three kinds:
//
//   - `launch` calls `kernel(x, y, z)` for every point of a grid, each on a thread of its own.
//   - `launch_teams` calls `kernel(team, shared, x, y, z)` for every point.
//   - `launch_wavefront` does the same, but each point is a run of blocks in a row, and may wait
//     for those before it in its picture.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "core/cpu_device.h"
#include "core/gpu_device.h"
#include "kernels/common/atomic.h"

#ifdef __CUDA_ARCH__
// An array stays in registers only if every loop that indexes it is unrolled.
#define FRAMEPIPE_UNROLL _Pragma("unroll")
#define FRAMEPIPE_NO_UNROLL _Pragma("unroll 1")
#define FRAMEPIPE_INLINE __host__ __device__ __forceinline__
#else
#define FRAMEPIPE_UNROLL
#define FRAMEPIPE_NO_UNROLL
#define FRAMEPIPE_INLINE FRAMEPIPE_HD inline
#endif

namespace framepipe::encode::h26x {

struct Grid {
  int width = 1;
  int height = 1;
  int depth = 1;
};

/// The threads that work on one point together: a thread block, or one thread of the CPU. Code
/// outside `each` runs on all of them alike, so it must write nothing that they share.
struct Team {
  /// Calls `body` for 0 to `count - 1`, in any order. All its writes can be read on return.
  template <typename Body>
  FRAMEPIPE_INLINE void each(int count, const Body& body) const {
#ifdef __CUDA_ARCH__
    __syncthreads();
    for (int i = threadIdx.x; i < count; i += blockDim.x) body(i);
    __syncthreads();
#else
    for (int i = 0; i < count; ++i) body(i);
#endif
  }
};

using kernels::Atomic;
using kernels::atomic_add;
namespace order = kernels::order;

/// Waits until another row has given `word` a value that `is_ready` accepts, and returns it. The
/// CPU codes a picture's rows in order, so it never has to wait.
template <typename T, typename Test>
FRAMEPIPE_INLINE T wait_for(T& word, const Test& is_ready) {
  while (true) {
    const T value = Atomic<T>(word).load(order::memory_order_relaxed);
    if (is_ready(value)) return value;
#ifdef __CUDA_ARCH__
    __nanosleep(100);
#endif
  }
}

/// Gives `wait_for` a value that means something by itself.
template <typename T>
FRAMEPIPE_INLINE void publish(T& word, T value) {
  Atomic<T>(word).store(value, order::memory_order_relaxed);
}

/// Says that a block is finished, and that other teams may now read all its results.
FRAMEPIPE_INLINE void report_done(std::uint32_t& flag) {
  Atomic<std::uint32_t>(flag).store(1, order::memory_order_release);
}

FRAMEPIPE_INLINE void await_done(std::uint32_t& flag) {
  // An acquiring load empties the multiprocessor's cache, so the wait itself makes none.
  wait_for(flag, [](std::uint32_t done) { return done != 0; });
  (void)Atomic<std::uint32_t>(flag).load(order::memory_order_acquire);
}

// These are defined in launch.cuh and launch.cu.
template <typename Kernel>
void launch_on_gpu(Stream& stream, Grid grid, const Kernel& kernel);
template <typename Kernel>
void launch_teams_on_gpu(Stream& stream, Grid grid, const Kernel& kernel);
template <typename Kernel>
void launch_wavefront_on_gpu(Stream& stream, Grid grid, std::uint32_t* ticket,
                             const Kernel& kernel);
void prefix_sums_on_gpu(Stream& stream, std::uint32_t* values, int count, std::byte* scratch);

template <typename Kernel>
void launch(Stream& stream, Grid grid, const Kernel& kernel) {
  if constexpr (kWithCuda) {
    if (stream.backend() == Backend::kCuda) return launch_on_gpu(stream, grid, kernel);
  }
  constexpr int kPointsPerTask = 256;
  const int points = grid.width * grid.height;
  const int tasks = ceil_div(points, kPointsPerTask);
  static_cast<CpuStream&>(stream).threads().parallel_for(tasks * grid.depth, [&](int task) {
    const int first = task % tasks * kPointsPerTask;
    for (int i = first; i < std::min(first + kPointsPerTask, points); ++i)
      kernel(i % grid.width, i / grid.width, task / tasks);
  });
}

/// `Kernel` names its team's `Shared` memory and its `kTeamSize`.
template <typename Kernel>
void launch_teams(Stream& stream, Grid grid, const Kernel& kernel) {
  if constexpr (kWithCuda) {
    if (stream.backend() == Backend::kCuda) return launch_teams_on_gpu(stream, grid, kernel);
  }
  static_cast<CpuStream&>(stream).threads().parallel_for(grid.height * grid.depth, [&](int row) {
    typename Kernel::Shared shared{};
    for (int x = 0; x < grid.width; ++x)
      kernel(Team{}, shared, x, row % grid.height, row / grid.height);
  });
}

/// `ticket` is a word that holds 0, and is left so.
template <typename Kernel>
void launch_wavefront(Stream& stream, Grid grid, std::uint32_t* ticket, const Kernel& kernel) {
  if constexpr (kWithCuda) {
    if (stream.backend() == Backend::kCuda)
      return launch_wavefront_on_gpu(stream, grid, ticket, kernel);
  }
  static_cast<CpuStream&>(stream).threads().parallel_for(grid.depth, [&](int picture) {
    typename Kernel::Shared shared{};
    for (int i = 0; i < grid.width * grid.height; ++i)
      kernel(Team{}, shared, i % grid.width, i / grid.width, picture);
  });
}

/// Enough for `prefix_sums` of `count` values.
inline std::size_t prefix_sums_scratch_bytes(int count) { return count / 16 + 4096; }

/// Replaces each value by the sum of those before it.
inline void prefix_sums(Stream& stream, std::uint32_t* values, int count, std::byte* scratch) {
  if constexpr (kWithCuda) {
    if (stream.backend() == Backend::kCuda)
      return prefix_sums_on_gpu(stream, values, count, scratch);
  }
  std::uint32_t sum = 0;
  for (int i = 0; i < count; ++i) sum += std::exchange(values[i], sum);
}

/// Gathers short runs of words, to or from the host's pinned memory, in one launch where copies
/// would take one each. The grid is a run's words, and its depth the runs.
struct GatherWords {
  static constexpr int kMaxRuns = 16;

  const std::uint32_t* from[kMaxRuns];
  std::uint32_t* to;
  int words;

  FRAMEPIPE_HD void operator()(int word, int, int run) const {
    to[run * words + word] = from[run][word];
  }
};

/// A stream that the host waits for often. It sleeps meanwhile, where `Stream::synchronize` would
/// keep a core busy.
class WorkQueue {
 public:
  /// An urgent queue is for work that the other queues wait for.
  explicit WorkQueue(Device& device, bool is_urgent = false)
      : stream_(is_urgent ? device.make_urgent_stream() : device.make_stream()),
        done_(device.make_event()) {}

  Stream& stream() const { return *stream_; }

  void wait() const {
    stream_->record(*done_);
    done_->synchronize();
  }

 private:
  std::unique_ptr<Stream> stream_;
  std::unique_ptr<Event> done_;
};

}  // namespace framepipe::encode::h26x
