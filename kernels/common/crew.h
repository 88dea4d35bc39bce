#pragma once

#include "kernels/common/math.h"
#include "kernels/common/row_kernel.h"

/// For a few items that each need a long loop, such as a sum over a whole thumbnail. A lone GPU
/// thread would wait on memory at every turn of it, while the rest of the GPU stood idle.
namespace framepipe::kernels {

/// The threads that share one item: a warp, or one thread of the CPU. All of them must make each
/// call that joins their values, and all get its result, so any or all may then store it.
class Crew {
 public:
  static constexpr int kGpuSize = 32;

  FRAMEPIPE_HD explicit Crew(int member) : member_(member) {}

  /// Shares out the calls of `body` for 0 to `count - 1`.
  template <typename Body>
  FRAMEPIPE_HD void share(int count, const Body& body) const {
    for (int i = member_; i < count; i += kSize) body(i);
  }

  template <typename T>
  FRAMEPIPE_HD T sum(T value) const {
    return join(value, [](T a, T b) { return a + b; });
  }
  FRAMEPIPE_HD WeightedMean sum(WeightedMean mean) const {
    return {sum(mean.sum), sum(mean.weight)};
  }

  template <typename T>
  FRAMEPIPE_HD T least(T value) const {
    return join(value, [](T a, T b) { return a < b ? a : b; });
  }

  template <typename T>
  FRAMEPIPE_HD T most(T value) const {
    return join(value, [](T a, T b) { return a > b ? a : b; });
  }

 private:
#ifdef __CUDA_ARCH__
  static constexpr int kSize = kGpuSize;
#else
  static constexpr int kSize = 1;
#endif

  template <typename T, typename Function>
  FRAMEPIPE_HD static T join(T value, [[maybe_unused]] const Function& function) {
#ifdef __CUDA_ARCH__
#pragma unroll
    for (int distance = 1; distance < kSize; distance *= 2)
      value = function(value, __shfl_xor_sync(0xffffffffU, value, distance));
#endif
    return value;
  }

  int member_;
};

/// The row kernel that calls `task(crew, frame, item)`. A row is an item, and its width the crew.
template <typename Task>
struct EachCrew {
  static constexpr int kGpuWidth = 1;

  Task task;

  template <int N>
  FRAMEPIPE_HD void run(int frame, int item, int member) const {
    task(Crew(member), frame, item);
  }
};

template <typename Task>
void launch_crews(Stream& stream, int frames, int items, const Task& task) {
  const int size = stream.backend() == Backend::kCuda ? Crew::kGpuSize : 1;
  launch(stream, {size, items, frames}, EachCrew<Task>{task});
}

}  // namespace framepipe::kernels
