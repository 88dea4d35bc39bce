// Histogram equalization: count, make each frame's table, look up.
//
// Both passes over the plane move 16 bytes an access and are bound by memory. The second goes
// through the batch backwards, so it starts with what the first left in the L2 cache.

#include <algorithm>
#include <cub/block/block_scan.cuh>

#include "kernels/common/cuda/chunk_walk.cuh"
#include "kernels/common/cuda/histogram.cuh"
#include "kernels/common/planes.h"
#include "kernels/equalize/equalize.h"

namespace framepipe::kernels {
namespace cuda {
namespace {

constexpr int kCountThreads = 512;
constexpr int kTableThreads = 256;
constexpr int kLookupThreads = 256;
constexpr std::size_t kHistogramBytes = 64 << 10;  // what every device can give a block
constexpr int kMostSharedBins = kHistogramBytes / sizeof(std::uint32_t);
constexpr int kMostSharedEntries = 4096;

/// The deepest samples have more values than fit, so each block along z counts its own `bins` of
/// them.
template <typename T>
__global__ void __launch_bounds__(kCountThreads)
    count_values(Plane luma, std::uint32_t max_value, int bins, int copies_shift,
                 std::uint32_t* histograms) {
  const SharedHistogram histogram(
      bins, sizeof(T) == 1 ? SharedHistogram::kCopyForEachLane : copies_shift);
  const std::uint32_t first_value = blockIdx.z * bins;
  for_each_sample<T>(luma, blockIdx.y, share_of(whole(luma), blockIdx.x), [&](std::uint32_t value) {
    if constexpr (sizeof(T) == 1) {
      histogram.count(value);
    } else if (const std::uint32_t bin = min(value, max_value) - first_value;
               bin < static_cast<std::uint32_t>(bins)) {
      histogram.count(bin);
    }
  });
  histogram.add_to(histograms + std::size_t{blockIdx.y} * (max_value + 1) + first_value, bins);
}

/// A block for each frame. Turns its counts into running totals, in place, and those into its
/// table.
__global__ void __launch_bounds__(kTableThreads)
    make_equalize_tables(std::uint32_t* histograms, int values, CodeRange range,
                         std::uint32_t samples, std::uint16_t* tables) {
  using Scan = cub::BlockScan<std::uint32_t, kTableThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage scan_storage;
  __shared__ std::uint32_t lowest;
  std::uint32_t* counts = histograms + std::size_t{blockIdx.x} * values;
  const int share = values / kTableThreads;
  const int first = threadIdx.x * share;
  if (threadIdx.x == 0) lowest = samples;

  std::uint32_t at_most = 0;
  for (int value = first; value < first + share; ++value) at_most += counts[value];
  Scan(scan_storage).ExclusiveSum(at_most, at_most);
  __syncthreads();

  // With clamping, the lowest value's count is the first total from `lo` on that is not zero.
  std::uint32_t own_lowest = samples;
  for (int value = first; value < first + share; ++value) {
    counts[value] = at_most += counts[value];
    if (value >= range.lo && value < range.hi && at_most != 0)
      own_lowest = min(own_lowest, at_most);
  }
  atomicMin(&lowest, own_lowest);
  __syncthreads();

  for (int value = threadIdx.x; value < values; value += kTableThreads) {
    const std::uint32_t total = value >= range.hi ? samples : counts[max(value, range.lo)];
    tables[std::size_t{blockIdx.x} * values + value] =
        equalized(value, total, lowest, samples, range);
  }
}

template <typename T, bool kSharedTable>
__global__ void __launch_bounds__(kLookupThreads)
    look_up(Plane luma, Plane output, std::uint32_t max_value, const std::uint16_t* tables) {
  const int frame = gridDim.y - 1 - blockIdx.y;
  const std::uint16_t* table = tables + std::size_t{max_value + 1} * frame;
  T* shared_table = dynamic_shared<T>();
  if constexpr (kSharedTable) {
    for (unsigned value = threadIdx.x; value <= max_value; value += kLookupThreads)
      shared_table[value] = static_cast<T>(table[value]);
    __syncthreads();
  }
  const Area band = share_of(whole(luma), gridDim.x - 1 - blockIdx.x);
  for_each_chunk<T>(luma, frame, band, [&](const Chunk<T>& chunk, int x, int y) {
    std::uint32_t mapped[Chunk<T>::kLength];
#pragma unroll
    for (int i = 0; i < Chunk<T>::kLength; ++i) {
      const std::uint32_t value = sizeof(T) == 1 ? chunk[i] : min(chunk[i], max_value);
      mapped[i] = kSharedTable ? shared_table[value] : __ldg(table + value);
    }
    Chunk<T>::pack(mapped).store(output.row<T>(frame, y) + x);
  });
}

class CudaEqualize final : public ToneKernel {
 public:
  explicit CudaEqualize(const EqualizeSpec& spec)
      : range_(spec.range), values_(spec.plane.max_value() + 1) {}

  int table_entries() const override { return values_; }
  std::size_t scratch_bytes(int frames) const override {
    return sizeof(std::uint32_t) * values_ * frames;
  }

  void make_tables(Stream& stream, const Plane& luma, std::uint16_t* tables,
                   std::byte* scratch) const override {
    auto* histograms = reinterpret_cast<std::uint32_t*>(scratch);
    stream.clear(histograms, scratch_bytes(luma.frames));

    // Each block has a histogram to clear and to add up, so there are only enough to fill the GPU
    // once.
    const int resident_blocks = 2 * gpu_of(stream).multiprocessors;
    const int bins = std::min(values_, kMostSharedBins);
    const int copies_shift = SharedHistogram::copies_shift(bins, kHistogramBytes);
    const dim3 grid(std::clamp(resident_blocks / luma.frames, 1, luma.height), luma.frames,
                    values_ / bins);
    on_integer_type(luma.type, [&]<typename T>(T) {
      launch(stream, count_values<T>,
             {grid, kCountThreads, SharedHistogram::bytes(bins, copies_shift)}, luma, values_ - 1,
             bins, copies_shift, histograms);
    });
    launch(stream, make_equalize_tables, {dim3(luma.frames), kTableThreads}, histograms, values_,
           range_, luma.width * luma.height, tables);
  }

  void apply_tables(Stream& stream, const Plane& luma, const std::uint16_t* tables,
                    const Plane& output) const override {
    constexpr int kBandBytes = 32 << 10;
    const dim3 grid(std::min(ceil_div(luma.row_bytes() * luma.height, kBandBytes), luma.height),
                    luma.frames);
    const bool is_shared = values_ <= kMostSharedEntries;
    const auto kernel = luma.type == SampleType::kU8 ? look_up<std::uint8_t, true>
                        : is_shared                  ? look_up<std::uint16_t, true>
                                                     : look_up<std::uint16_t, false>;
    const std::size_t table_bytes = is_shared ? values_ * size_of(luma.type) : 0;
    launch(stream, kernel, {grid, kLookupThreads, table_bytes}, luma, output, values_ - 1, tables);
  }

 private:
  CodeRange range_;
  int values_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<ToneKernel> make_cuda_kernel(const EqualizeSpec& spec, CudaDevice& /*device*/) {
  return std::make_unique<cuda::CudaEqualize>(spec);
}

}  // namespace framepipe::kernels
