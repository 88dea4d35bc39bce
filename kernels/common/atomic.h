#pragma once

#include <atomic>
#include <type_traits>

#include "core/numeric.h"

#ifdef __CUDA_ARCH__
#include <cuda/atomic>
#endif

/// Atomic access to plain memory, for kernels that both back ends run.
namespace framepipe::kernels {

#ifdef __CUDA_ARCH__
template <typename T>
using Atomic = ::cuda::atomic_ref<T, ::cuda::thread_scope_device>;
namespace order = ::cuda::std;
#else
template <typename T>
using Atomic = std::atomic_ref<T>;
namespace order = std;
#endif

/// Sums of integers do not depend on the threads' order.
template <typename T>
FRAMEPIPE_HD inline void atomic_add(T& total, std::type_identity_t<T> amount) {
  Atomic<T>(total).fetch_add(amount, order::memory_order_relaxed);
}

}  // namespace framepipe::kernels
