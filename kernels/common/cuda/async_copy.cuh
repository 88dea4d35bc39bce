#pragma once

// Loads that go straight to shared memory. They let a thread ask for its data long before it needs
// it. Registers cannot do that in a loop: the compiler moves a loaded value at once, and so waits.
// Devices before sm_80 wait for each copy instead.

#include <cuda_pipeline.h>

#include <cstddef>
#include <cstdint>

#include "kernels/common/cuda/ptx.cuh"

namespace framepipe::kernels::cuda {

/// Starts to fill `slot`, in shared memory, from `source`, which is aligned as an Item is.
template <typename Item>
__device__ void copy_async(Item& slot, const void* source) {
#pragma unroll
  for (std::size_t offset = 0; offset < sizeof(Item); offset += alignof(Item)) {
    __pipeline_memcpy_async(reinterpret_cast<std::byte*>(&slot) + offset,
                            static_cast<const std::byte*>(source) + offset, alignof(Item));
  }
}

/// Likewise, for 16 bytes that are not wanted again soon. The L2 cache gives them up first.
template <typename Item>
__device__ void copy_async_last(Item& slot, const void* source) {
  static_assert(sizeof(Item) == 16 && alignof(Item) == 16);
#if __CUDA_ARCH__ >= 800
  std::uint64_t policy = 0;
  asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
  asm volatile(
      "cp.async.cg.shared.global.L2::cache_hint [%0], [%1], 16, %2;" ::"r"(shared_address(&slot)),
      "l"(source), "l"(policy)
      : "memory");
#else
  copy_async(slot, source);
#endif
}

/// Makes a group, which may be empty, of the copies that this thread has started since the last.
__device__ inline void end_copy_group() { __pipeline_commit(); }

/// Waits for all but the latest `kPending` of this thread's groups.
template <int kPending>
__device__ void await_copy_groups() {
  __pipeline_wait_prior(kPending);
}

}  // namespace framepipe::kernels::cuda
