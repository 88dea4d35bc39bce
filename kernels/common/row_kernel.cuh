#pragma once

#include <algorithm>

#include "kernels/common/cuda/launch.cuh"
#include "kernels/common/row_kernel.h"

namespace framepipe::kernels {

/// A warp takes neighbouring Vecs of one row, so its loads and stores coalesce; a block's warps
/// take neighbouring rows, so they find each other's in the cache.
inline constexpr int kRowBlockVecs = cuda::kWarpSize;
inline constexpr int kRowBlockRows = 8;

/// Row kernels mostly wait on memory, so many threads do more for them than many registers.
inline constexpr int kRowBlocksPerSm = 4;

template <typename RowKernel>
__global__ void __launch_bounds__(kRowBlockVecs* kRowBlockRows, kRowBlocksPerSm)
    row_kernel_entry(const __grid_constant__ RowKernel kernel, Extent extent, int first_frame) {
  const int x = (blockIdx.x * kRowBlockVecs + threadIdx.x) * RowKernel::kGpuWidth;
  const int y = blockIdx.y * kRowBlockRows + threadIdx.y;
  if (x < extent.width && y < extent.height)
    kernel.template run<RowKernel::kGpuWidth>(first_frame + blockIdx.z, y, x);
}

template <typename RowKernel>
void launch_on(CudaStream& stream, Extent extent, const RowKernel& kernel) {
  constexpr int kMaxGridDepth = 65535;
  const dim3 block(kRowBlockVecs, kRowBlockRows);
  for (int first = 0; first < extent.frames; first += kMaxGridDepth) {
    const dim3 grid(ceil_div(extent.width, kRowBlockVecs * RowKernel::kGpuWidth),
                    ceil_div(extent.height, kRowBlockRows),
                    std::min(extent.frames - first, kMaxGridDepth));
    cuda::launch(stream, row_kernel_entry<RowKernel>, {grid, block}, kernel, extent, first);
  }
}

}  // namespace framepipe::kernels

/// Compiles a row kernel for the GPU. Goes within namespace framepipe.
#define FRAMEPIPE_CUDA_ROW_KERNEL(RowKernel) \
  template void launch_on(CudaStream&, Extent, const RowKernel&)
