#pragma once

#include <cstdint>

#include "kernels/common/cuda/launch.cuh"
#include "kernels/common/cuda/samples.cuh"

namespace framepipe::kernels::cuda {

/// A block's histogram in shared memory, with copies of each bin side by side for different lanes.
/// With 32 copies every lane has a bank to itself, so noise and a flat sky count at the same speed.
class SharedHistogram {
 public:
  static constexpr int kCopyForEachLane = 5;  ///< as a shift

  /// The most copies, as a power of two, that fit in `max_bytes`.
  static constexpr int copies_shift(int bins, std::size_t max_bytes) {
    int shift = kCopyForEachLane;
    while (shift > 0 && bytes(bins, shift) > max_bytes) --shift;
    return shift;
  }

  static constexpr std::size_t bytes(int bins, int shift) {
    return (sizeof(std::uint32_t) * bins) << shift;
  }

  /// Takes the block's dynamic shared memory and zeroes it. Every thread must call this.
  __device__ SharedHistogram(int bins, int shift)
      : counts_(dynamic_shared<std::uint32_t>()),
        own_copy_(counts_ + (threadIdx.x & ((1 << shift) - 1))),
        shift_(shift) {
    clear(bins);
  }

  __device__ void count(std::uint32_t bin) const { atomicAdd(own_copy_ + (bin << shift_), 1U); }

  /// As `count(chunk[index])`, with a copy for each lane. One instruction finds the address.
  __device__ void count_byte(const Chunk<std::uint8_t>& chunk, int index) const {
    constexpr std::uint32_t kBinBytes = sizeof(std::uint32_t) << kCopyForEachLane;
    const std::uint32_t lane_offset = threadIdx.x % kWarpSize * sizeof(std::uint32_t);
    atomicAdd(dynamic_shared<std::uint32_t>(chunk.plus(index, lane_offset, kBinBytes)), 1U);
  }

  /// Sums a bin's copies; call it after a barrier. Each bin starts at a different copy, so that
  /// adjacent bins read different banks.
  __device__ std::uint32_t total(int bin) const {
    const int copies = 1 << shift_;
    const int first = (bin << shift_) / kWarpSize;
    std::uint32_t sum = 0;
    for (int i = 0; i < copies; ++i) sum += counts_[(bin << shift_) + ((first + i) & (copies - 1))];
    return sum;
  }

  /// Adds the counts to a histogram in device memory. Every thread must call this.
  __device__ void add_to(std::uint32_t* counts, int bins) const {
    __syncthreads();
    for (int bin = threadIdx.x; bin < bins; bin += blockDim.x) {
      if (const std::uint32_t count = total(bin); count != 0) atomicAdd(counts + bin, count);
    }
  }

  /// Likewise, and then starts afresh.
  __device__ void move_to(std::uint32_t* counts, int bins) const {
    add_to(counts, bins);
    __syncthreads();
    clear(bins);
  }

 private:
  __device__ void clear(int bins) const {
    for (int i = threadIdx.x; i < (bins << shift_) / 4; i += blockDim.x)
      dynamic_shared<uint4>()[i] = {};
    __syncthreads();
  }

  std::uint32_t* counts_;
  std::uint32_t* own_copy_;
  int shift_;
};

}  // namespace framepipe::kernels::cuda
