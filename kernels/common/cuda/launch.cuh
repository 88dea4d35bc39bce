#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>

#include "core/cuda_check.h"
#include "core/gpu_device.h"

namespace framepipe::kernels::cuda {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kWholeWarp = 0xffffffffU;

struct LaunchShape {
  dim3 grid;
  dim3 block;
  std::size_t shared_bytes = 0;
};

inline const GpuTraits& gpu_of(Stream& stream) { return static_cast<CudaStream&>(stream).gpu(); }

/// Queues `kernel` on `stream`, which must be a CudaStream.
template <typename... Parameters, typename... Values>
void launch(Stream& stream, void (*kernel)(Parameters...), LaunchShape shape,
            const Values&... values) {
  // Of 48 KiB; the rest is for static arrays.
  constexpr std::size_t kSharedWithoutAsking = 32 << 10;
  const auto& cuda_stream = static_cast<CudaStream&>(stream);
  cudaStream_t handle = cuda_stream.handle();
  if (shape.shared_bytes > kSharedWithoutAsking) {
    // The limit belongs to the kernel, which other threads launch too, so it is always the same.
    cudaFuncAttributes attributes{};
    check_cuda(cudaFuncGetAttributes(&attributes, kernel), "load a kernel");
    const auto limit =
        static_cast<int>(cuda_stream.gpu().shared_bytes_per_block - attributes.sharedSizeBytes);
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, limit),
               "give a kernel shared memory");
  }
  kernel<<<shape.grid, shape.block, shape.shared_bytes, handle>>>(values...);
  check_cuda(cudaGetLastError(), "launch a kernel");
}

/// The block's `LaunchShape::shared_bytes`, from `offset` bytes on.
template <typename T>
__device__ T* dynamic_shared(std::uint32_t offset = 0) {
  extern __shared__ uint4 shared_memory[];
  return reinterpret_cast<T*>(reinterpret_cast<std::byte*>(shared_memory) + offset);
}

}  // namespace framepipe::kernels::cuda
