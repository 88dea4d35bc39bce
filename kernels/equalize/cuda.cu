// Histogram equalization: count, make each frame's table, look up.
//
// Both passes over the plane move 16 bytes an access and are bound by memory. Where the tables are
// applied as they are made, one launch interleaves the passes, so that the memory is never idle
// between them. Otherwise the second goes through the batch backwards, and so starts with what the
// first left in the L2 cache.

#include <algorithm>
#include <cub/block/block_scan.cuh>

#include "kernels/common/atomic.h"
#include "kernels/common/cuda/chunk_walk.cuh"
#include "kernels/common/cuda/histogram.cuh"
#include "kernels/common/planes.h"
#include "kernels/equalize/equalize.h"

namespace framepipe::kernels {
namespace cuda {
namespace {

constexpr int kCountThreads = 512;
constexpr int kCountBlocksPerSm = 2;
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

/// Turns a frame's counts into running totals, in place, and those into its table. Every thread of
/// the block must call this.
template <int kThreads>
__device__ void make_table(std::uint32_t* counts, int values, CodeRange range,
                           std::uint32_t samples, std::uint16_t* table) {
  using Scan = cub::BlockScan<std::uint32_t, kThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage scan_storage;
  __shared__ std::uint32_t lowest;
  const int share = ceil_div(values, kThreads);
  const int first = threadIdx.x * share;
  const int end = min(first + share, values);
  if (threadIdx.x == 0) lowest = samples;

  std::uint32_t at_most = 0;
  for (int value = first; value < end; ++value) at_most += counts[value];
  Scan(scan_storage).ExclusiveSum(at_most, at_most);
  __syncthreads();

  // With clamping, the lowest value's count is the first total from `lo` on that is not zero.
  std::uint32_t own_lowest = samples;
  for (int value = first; value < end; ++value) {
    counts[value] = at_most += counts[value];
    if (value >= range.lo && value < range.hi && at_most != 0)
      own_lowest = min(own_lowest, at_most);
  }
  atomicMin(&lowest, own_lowest);
  __syncthreads();

  for (int value = threadIdx.x; value < values; value += kThreads) {
    const std::uint32_t total = value >= range.hi ? samples : counts[max(value, range.lo)];
    table[value] = equalized(value, total, lowest, samples, range);
  }
}

/// A block for each frame.
__global__ void __launch_bounds__(kTableThreads)
    make_equalize_tables(std::uint32_t* histograms, int values, CodeRange range,
                         std::uint32_t samples, std::uint16_t* tables) {
  const std::size_t start = std::size_t{blockIdx.x} * values;
  make_table<kTableThreads>(histograms + start, values, range, samples, tables + start);
}

template <typename T, typename Entry>
__device__ Chunk<T> looked_up(const Chunk<T>& chunk, std::uint32_t max_value, const Entry* table) {
  std::uint32_t mapped[Chunk<T>::kLength];
#pragma unroll
  for (int i = 0; i < Chunk<T>::kLength; ++i)
    mapped[i] = table[sizeof(T) == 1 ? chunk[i] : min(chunk[i], max_value)];
  return Chunk<T>::pack(mapped);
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
    (kSharedTable ? looked_up<T>(chunk, max_value, shared_table)
                  : looked_up<T>(chunk, max_value, table))
        .store(output.row<T>(frame, y) + x);
  });
}

/// Both passes in one launch. Blocks take tickets in order, and a ticket is for one band of rows:
/// to count it in one frame, and to look it up in the frame that is `lag` before. A block thus
/// waits only for earlier tickets, whose blocks are running, however few the GPU has room for.
struct Interleaving {
  Plane luma;
  Plane output;
  CodeRange range;
  int values;
  int copies_shift;
  int band_rows;
  int bands;  ///< of a frame
  int lag;
  std::uint16_t* tables;
  // These are zero at first.
  std::uint32_t* histograms;
  int* progress;  ///< for each frame: its bands that are counted, and one more for its table
  int* tickets;
};

/// The block that counts a frame's last band makes its table.
template <typename T>
__device__ void count_band(const Interleaving& work, int frame, const Area& band) {
  __shared__ bool is_last;
  const std::uint32_t max_value = work.values - 1;
  const SharedHistogram histogram(
      work.values, sizeof(T) == 1 ? SharedHistogram::kCopyForEachLane : work.copies_shift);
  for_each_sample<T>(work.luma, frame, band, [&](std::uint32_t value) {
    histogram.count(sizeof(T) == 1 ? value : min(value, max_value));
  });
  std::uint32_t* counts = work.histograms + frame * work.values;
  histogram.add_to(counts, work.values);
  __syncthreads();
  const Atomic<int> progress(work.progress[frame]);
  if (threadIdx.x == 0)
    is_last = progress.fetch_add(1, order::memory_order_acq_rel) == work.bands - 1;
  __syncthreads();
  if (!is_last) return;
  make_table<kCountThreads>(counts, work.values, work.range, work.luma.width * work.luma.height,
                            work.tables + frame * work.values);
  __syncthreads();
  if (threadIdx.x == 0) progress.store(work.bands + 1, order::memory_order_release);
}

template <typename T>
__device__ void look_up_band(const Interleaving& work, int frame, const Area& band) {
  if (threadIdx.x == 0) {
    while (Atomic<int>(work.progress[frame]).load(order::memory_order_acquire) <= work.bands) {
    }
  }
  __syncthreads();
  T* table = dynamic_shared<T>();
  for (int value = threadIdx.x; value < work.values; value += kCountThreads)
    table[value] = static_cast<T>(work.tables[frame * work.values + value]);
  __syncthreads();
  const auto map_chunk = [&](const Chunk<T>& chunk, int x, int y) {
    looked_up<T>(chunk, work.values - 1, table).store_last(work.output.row<T>(frame, y) + x);
  };
  for_each_chunk<T, /*kIsLastUse=*/true>(work.luma, frame, band, map_chunk);
}

template <typename T>
__global__ void __launch_bounds__(kCountThreads, kCountBlocksPerSm)
    equalize_interleaved(const __grid_constant__ Interleaving work) {
  __shared__ int ticket;
  const Plane& luma = work.luma;
  int next_ticket = threadIdx.x == 0 ? atomicAdd(work.tickets, 1) : 0;
  while (true) {
    if (threadIdx.x == 0) ticket = next_ticket;
    __syncthreads();
    const int frame = ticket / work.bands;
    if (frame >= luma.frames + work.lag) return;
    const int top = ticket % work.bands * work.band_rows;
    const Area band{0, top, luma.width, min(top + work.band_rows, luma.height)};
    if (frame < luma.frames) count_band<T>(work, frame, band);
    if (threadIdx.x == 0) next_ticket = atomicAdd(work.tickets, 1);
    if (frame >= work.lag) look_up_band<T>(work, frame - work.lag, band);
    __syncthreads();
  }
}

class CudaEqualize final : public ToneKernel {
 public:
  explicit CudaEqualize(const EqualizeSpec& spec)
      : range_(spec.range), values_(spec.plane.max_value() + 1) {}

  int table_entries() const override { return values_; }
  std::size_t scratch_bytes(int frames) const override {
    return sizeof(std::uint32_t) * ((values_ + 1) * frames + 1);
  }

  void make_tables(Stream& stream, const Plane& luma, std::uint16_t* tables,
                   std::byte* scratch) const override {
    auto* histograms = reinterpret_cast<std::uint32_t*>(scratch);
    stream.clear(histograms, scratch_bytes(luma.frames));

    // Each block has a histogram to clear and to add up, so there are only enough to fill the GPU
    // once.
    const int resident_blocks = kCountBlocksPerSm * gpu_of(stream).multiprocessors;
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

  void map(Stream& stream, const Plane& luma, std::uint16_t* tables, std::byte* scratch,
           const Plane& output) const override {
    constexpr int kBandBytes = 64 << 10;
    const int blocks = kCountBlocksPerSm * gpu_of(stream).multiprocessors;
    const int band_rows = std::max(1, kBandBytes / luma.row_bytes());
    const int bands = ceil_div(luma.height, band_rows);
    // A frame's table is made by the time that all the blocks have gone on to later frames.
    const int lag = ceil_div(blocks, bands) + 1;
    if (values_ > kMostSharedEntries || luma.frames <= lag)
      return ToneKernel::map(stream, luma, tables, scratch, output);

    stream.clear(scratch, scratch_bytes(luma.frames));
    auto* histograms = reinterpret_cast<std::uint32_t*>(scratch);
    auto* progress = reinterpret_cast<int*>(histograms + values_ * luma.frames);
    const Interleaving work{
        .luma = luma,
        .output = output,
        .range = range_,
        .values = values_,
        .copies_shift = SharedHistogram::copies_shift(values_, kHistogramBytes / 2),
        .band_rows = band_rows,
        .bands = bands,
        .lag = lag,
        .tables = tables,
        .histograms = histograms,
        .progress = progress,
        .tickets = progress + luma.frames};
    const LaunchShape shape{dim3(blocks), kCountThreads,
                            SharedHistogram::bytes(values_, work.copies_shift)};
    on_integer_type(luma.type,
                    [&]<typename T>(T) { launch(stream, equalize_interleaved<T>, shape, work); });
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
