#pragma once

#include "encode/h26x/launch.h"
#include "kernels/common/cuda/launch.cuh"

namespace framepipe::encode::h26x {

/// Small blocks spread a grid of a few thousand long threads over every multiprocessor.
inline constexpr int kGridBlockThreads = 64;

template <typename Kernel>
__global__ void __launch_bounds__(kGridBlockThreads)
    grid_kernel(const __grid_constant__ Kernel kernel, Grid grid) {
  const int point = blockIdx.x * kGridBlockThreads + threadIdx.x;
  if (point < grid.width * grid.height) kernel(point % grid.width, point / grid.width, blockIdx.y);
}

template <typename Kernel>
__global__ void __launch_bounds__(Kernel::kTeamSize)
    team_kernel(const __grid_constant__ Kernel kernel) {
  __shared__ typename Kernel::Shared shared;
  kernel(Team{}, shared, blockIdx.x, blockIdx.y, blockIdx.z);
}

/// Teams take runs by ticket. So the run that one waits for always has a team, however few of them
/// fit on the GPU.
template <typename Kernel>
__global__ void __launch_bounds__(Kernel::kTeamSize)
    wavefront_kernel(const __grid_constant__ Kernel kernel, Grid grid, std::uint32_t* ticket) {
  const int runs = grid.width * grid.height * grid.depth;
  __shared__ typename Kernel::Shared shared;
  __shared__ int taken;
  const Team team;
  while (true) {
    // Each team ends on a ticket past the runs, and the last of those turns the count back to 0.
    team.each(1, [&](int) { taken = atomicInc(ticket, runs + gridDim.x - 1); });
    if (taken >= runs) return;
    const int point = taken / grid.depth;
    kernel(team, shared, point % grid.width, point / grid.width, taken % grid.depth);
  }
}

template <typename Kernel>
void launch_on_gpu(Stream& stream, Grid grid, const Kernel& kernel) {
  const dim3 blocks(ceil_div(grid.width * grid.height, kGridBlockThreads), grid.depth);
  kernels::cuda::launch(stream, grid_kernel<Kernel>, {blocks, kGridBlockThreads}, kernel, grid);
}

template <typename Kernel>
void launch_teams_on_gpu(Stream& stream, Grid grid, const Kernel& kernel) {
  const dim3 teams(grid.width, grid.height, grid.depth);
  kernels::cuda::launch(stream, team_kernel<Kernel>, {teams, Kernel::kTeamSize}, kernel);
}

template <typename Kernel>
void launch_wavefront_on_gpu(Stream& stream, Grid grid, std::uint32_t* ticket,
                             const Kernel& kernel) {
  // Each row starts two blocks after the one above, so on average half of them have work. A picture
  // that is alone has others waiting for it, and is worth the idle teams.
  const int rows = grid.depth == 1 ? grid.height : ceil_div(grid.height, 2);
  const dim3 teams(grid.width * rows * grid.depth);
  kernels::cuda::launch(stream, wavefront_kernel<Kernel>, {teams, Kernel::kTeamSize}, kernel, grid,
                        ticket);
}

}  // namespace framepipe::encode::h26x

// These compile a kernel for the GPU. They go within namespace framepipe::encode::h26x.
#define FRAMEPIPE_GRID_KERNEL(...) template void launch_on_gpu(Stream&, Grid, const __VA_ARGS__&)
#define FRAMEPIPE_TEAM_KERNEL(Kernel) \
  template void launch_teams_on_gpu(Stream&, Grid, const Kernel&)
#define FRAMEPIPE_WAVEFRONT_KERNEL(Kernel) \
  template void launch_wavefront_on_gpu(Stream&, Grid, std::uint32_t*, const Kernel&)
