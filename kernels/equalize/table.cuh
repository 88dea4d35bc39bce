#pragma once

// A frame's table: how a block makes it from the histogram, and how a thread applies it.

#include <cub/block/block_scan.cuh>

#include "kernels/common/atomic.h"
#include "kernels/common/cuda/samples.cuh"
#include "kernels/equalize/equalize.h"

namespace framepipe::kernels::cuda {

struct TableRule {
  int values;
  CodeRange range;
  std::uint32_t samples;      ///< of a frame
  std::uint32_t padding = 0;  ///< zeros that are counted, but are no samples
};

/// Turns a frame's `counts` into running `totals`, which may take their place, and those into its
/// table. False if other blocks have yet to add some counts. Every thread of the block must call
/// this.
template <int kThreads, typename Entry>
__device__ bool make_table(const TableRule& rule, std::uint32_t* counts, std::uint32_t* totals,
                           Entry* table) {
  using Scan = cub::BlockScan<std::uint32_t, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage scan_storage;
  __shared__ std::uint32_t lowest;
  const auto [values, range, samples, padding] = rule;
  const int share = ceil_div(values, kThreads);
  const int first = threadIdx.x * share;
  const int end = min(first + share, values);
  if (threadIdx.x == 0) lowest = samples;

  std::uint32_t at_most = 0;
  for (int value = first; value < end; ++value) {
    const auto count = Atomic<std::uint32_t>(counts[value]).load(order::memory_order_relaxed);
    at_most += totals[value] = value == 0 ? count - padding : count;
  }
  // Counts only grow, so if their sum is whole then so is each, and no fence is needed.
  std::uint32_t counted = 0;
  Scan(scan_storage).ExclusiveSum(at_most, at_most, counted);
  __syncthreads();
  if (counted != samples) return false;

  // With clamping, the lowest value's count is the first total from `lo` on that is not zero.
  std::uint32_t own_lowest = samples;
  for (int value = first; value < end; ++value) {
    totals[value] = at_most += totals[value];
    if (value >= range.lo && value < range.hi && at_most != 0)
      own_lowest = min(own_lowest, at_most);
  }
  atomicMin(&lowest, own_lowest);
  __syncthreads();

  for (int value = threadIdx.x; value < values; value += kThreads) {
    const std::uint32_t total = value >= range.hi ? samples : totals[max(value, range.lo)];
    table[value] = equalized(value, total, lowest, samples, range);
  }
  return true;
}

template <typename T, typename Entry>
__device__ Chunk<T> looked_up(const Chunk<T>& chunk, std::uint32_t max_value, const Entry* table) {
  std::uint32_t mapped[Chunk<T>::kLength];
#pragma unroll
  for (int i = 0; i < Chunk<T>::kLength; ++i)
    mapped[i] = table[sizeof(T) == 1 ? chunk[i] : min(chunk[i], max_value)];
  return Chunk<T>::pack(mapped);
}

}  // namespace framepipe::kernels::cuda
