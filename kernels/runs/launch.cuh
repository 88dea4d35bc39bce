#pragma once

#include <algorithm>

#include "kernels/cuda/launch.cuh"
#include "kernels/runs/launch.h"

namespace framepipe {

/// A warp takes neighbouring runs of one row, so its loads and stores coalesce; a block's warps
/// take neighbouring rows, so they find each other's in the cache.
inline constexpr int kJobBlockRuns = 32;
inline constexpr int kJobBlockRows = 8;

/// Jobs mostly wait on memory, so many threads do more for them than many registers.
inline constexpr int kJobBlocksPerSm = 4;

template <typename Job>
__global__ void __launch_bounds__(kJobBlockRuns* kJobBlockRows, kJobBlocksPerSm)
    job_kernel(const __grid_constant__ Job job, Extent extent, int first_frame) {
  const int x = (blockIdx.x * kJobBlockRuns + threadIdx.x) * Job::kGpuRun;
  const int y = blockIdx.y * kJobBlockRows + threadIdx.y;
  if (x < extent.width && y < extent.height)
    job.template run<Job::kGpuRun>(first_frame + blockIdx.z, y, x);
}

template <typename Job>
void launch_on(CudaStream& stream, Extent extent, const Job& job) {
  constexpr int kMaxGridDepth = 65535;
  const dim3 block(kJobBlockRuns, kJobBlockRows);
  for (int first = 0; first < extent.frames; first += kMaxGridDepth) {
    const dim3 grid(ceil_div(extent.width, kJobBlockRuns * Job::kGpuRun),
                    ceil_div(extent.height, kJobBlockRows),
                    std::min(extent.frames - first, kMaxGridDepth));
    cuda::launch(stream, job_kernel<Job>, {grid, block}, job, extent, first);
  }
}

}  // namespace framepipe

/// Compiles a job for the GPU. Goes within namespace framepipe.
#define FRAMEPIPE_CUDA_JOB(Job) template void launch_on(CudaStream&, Extent, const Job&)
