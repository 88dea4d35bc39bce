// Histogram equalization: count, make each frame's table, look up.
//
// Where the tables are applied as they are made, and the GPU has room, one launch does all that
// from one read (one_read.cuh). Otherwise there are two passes over the plane, which move 16 bytes
// an access and are bound by memory. The second goes through the batch backwards, and so starts
// with what the first left in the L2 cache.

#include <algorithm>

#include "kernels/common/cuda/chunk_walk.cuh"
#include "kernels/common/cuda/histogram.cuh"
#include "kernels/common/planes.h"
#include "kernels/equalize/one_read.cuh"
#include "kernels/equalize/table.cuh"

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
  for_each_sample<T>(luma, blockIdx.y, share_of(whole(luma), blockIdx.x),
                     [&](const Chunk<T>& chunk, int i) {
                       if constexpr (sizeof(T) == 1) {
                         histogram.count_byte(chunk, i);
                       } else if (const std::uint32_t bin = min(chunk[i], max_value) - first_value;
                                  bin < static_cast<std::uint32_t>(bins)) {
                         histogram.count(bin);
                       }
                     });
  histogram.add_to(histograms + std::size_t{blockIdx.y} * (max_value + 1) + first_value, bins);
}

/// A block for each frame.
__global__ void __launch_bounds__(kTableThreads)
    make_equalize_tables(TableRule rule, std::uint32_t* histograms, std::uint16_t* tables) {
  const std::size_t start = std::size_t{blockIdx.x} * rule.values;
  make_table<kTableThreads>(rule, histograms + start, histograms + start, tables + start);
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

class CudaEqualize final : public ToneKernel {
 public:
  explicit CudaEqualize(const EqualizeSpec& spec)
      : shape_(spec.plane.shape), range_(spec.range), values_(spec.plane.max_value() + 1) {}

  int table_entries() const override { return values_; }
  std::size_t scratch_bytes(int frames) const override {
    return histogram_bytes(frames) + sizeof(int) * (1 + most_bands(shape_) * frames);
  }

  void make_tables(Stream& stream, const Plane& luma, std::uint16_t* tables,
                   std::byte* scratch) const override {
    auto* histograms = reinterpret_cast<std::uint32_t*>(scratch);
    stream.clear(histograms, histogram_bytes(luma.frames));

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
    launch(stream, make_equalize_tables, {dim3(luma.frames), kTableThreads}, rule(), histograms,
           tables);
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
    const auto has_no_gaps = [&](const Plane& plane) {
      return plane.pitch == aligned_pitch(shape_) &&
             plane.frame_stride == plane.pitch * plane.height;
    };
    const auto layout = lay_out_bands(shape_, luma.frames, values_, gpu_of(stream));
    if (!layout || !has_no_gaps(luma) || !has_no_gaps(output))
      return ToneKernel::map(stream, luma, tables, scratch, output);

    stream.clear(scratch, histogram_bytes(luma.frames) + sizeof(int));
    auto* next_ticket = reinterpret_cast<int*>(scratch + histogram_bytes(luma.frames));
    OneRead work{.luma = luma,
                 .output = output.data,
                 .rule = rule(),
                 .layout = *layout,
                 .histograms = reinterpret_cast<std::uint32_t*>(scratch),
                 .next_ticket = next_ticket,
                 .put_off_before = next_ticket + 1};
    work.rule.padding = luma.frame_stride / size_of(luma.type) - work.rule.samples;
    const LaunchShape shape{dim3(layout->blocks), kOneReadThreads,
                            static_cast<std::size_t>(layout->ring_start + layout->ring_bytes())};
    on_integer_type(luma.type,
                    [&]<typename T>(T) { launch(stream, equalize_in_one_read<T>, shape, work); });
  }

 private:
  TableRule rule() const {
    return {values_, range_, static_cast<std::uint32_t>(shape_.width * shape_.height)};
  }
  std::size_t histogram_bytes(int frames) const { return sizeof(std::uint32_t) * values_ * frames; }

  PlaneShape shape_;
  CodeRange range_;
  int values_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<ToneKernel> make_cuda_kernel(const EqualizeSpec& spec, CudaDevice& /*device*/) {
  return std::make_unique<cuda::CudaEqualize>(spec);
}

}  // namespace framepipe::kernels
