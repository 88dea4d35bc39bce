// CLAHE in two launches.
//
// The first gives each tile a block, which counts, clips and sums without leaving shared memory. In
// the second, a cell is the area between four tiles' centres. A block packs the four tables of each
// cell that it touches side by side, so one lookup fetches all that a sample blends; and a thread
// stays in its columns, so their cells and weights are worked out once.

#include <algorithm>
#include <cub/block/block_scan.cuh>

#include "kernels/clahe/clahe.h"
#include "kernels/common/cuda/async_copy.cuh"
#include "kernels/common/cuda/chunk_walk.cuh"
#include "kernels/common/cuda/histogram.cuh"
#include "kernels/common/planes.h"

namespace framepipe::kernels {
namespace cuda {
namespace {

constexpr int kTableSize = ClaheSpec::kTableSize;
constexpr int kMostCountThreads = 1024;
constexpr int kBlendThreads = kTableSize;  // a thread for each entry of a table
constexpr int kCopiesShift = SharedHistogram::kCopyForEachLane;
constexpr int kMostBandRows = 144;
constexpr int kRowsAhead = 4;  // that a blending thread has asked for; a power of two
constexpr int kLoadedRowsBytes = kRowsAhead * kBlendThreads * sizeof(uint4);

/// A block has at least a thread for each bin.
template <typename T>
__global__ void __launch_bounds__(kMostCountThreads, 1)
    make_tile_tables(Plane luma, ClaheSpec spec, std::uint16_t* tables) {
  using Scan = cub::BlockScan<int, kTableSize, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage scan_storage;
  __shared__ int counts[kTableSize];
  __shared__ int excess;
  const int bin = threadIdx.x;
  if (bin < kTableSize) counts[bin] = 0;
  if (bin == 0) excess = 0;

  const SharedHistogram histogram(kTableSize, kCopiesShift);
  const int shift = spec.bin_shift();
  const auto count = [&](std::uint32_t sample) {
    histogram.count(sizeof(T) == 1 ? sample : min(sample >> shift, kTableSize - 1U));
  };
  const int left = blockIdx.x * spec.tile_width();
  const int right = left + spec.tile_width();
  const int top = blockIdx.y * spec.tile_height();
  const int bottom = top + spec.tile_height();
  for_each_sample<T>(luma, blockIdx.z, {left, top, min(right, luma.width), bottom},
                     [&](const Chunk<T>& chunk, int i) {
                       if constexpr (sizeof(T) == 1) {
                         histogram.count_byte(chunk, i);
                       } else {
                         count(chunk[i]);
                       }
                     });
  const int first_reflected = max(left, luma.width);
  const int reflected = right - first_reflected;
  for (int i = threadIdx.x; i < reflected * spec.tile_height(); i += blockDim.x) {
    const T* row = luma.row<T>(blockIdx.z, reflect_index(top + i / reflected, luma.height));
    count(row[reflect_index(first_reflected + i % reflected, luma.width)]);
  }
  __syncthreads();
  // Only whole warps leave here, and the barriers below do not wait for those.
  if (bin >= kTableSize) return;

  // Clamping the histogram is the same as clamping each sample.
  atomicAdd(&counts[min(max(bin - (spec.range.lo >> shift), 0), spec.bins() - 1)],
            static_cast<int>(histogram.total(bin)));
  __syncthreads();
  const bool is_bin = bin < spec.bins();
  const int clipped = is_bin ? min(counts[bin], spec.bin_limit()) : 0;
  if (is_bin && counts[bin] > clipped) atomicAdd(&excess, counts[bin] - clipped);
  __syncthreads();

  int at_most = is_bin ? clipped + spec.share_of_excess(bin, excess) : 0;
  Scan(scan_storage).InclusiveSum(at_most, at_most);
  const std::size_t tile =
      (std::size_t{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  tables[tile * kTableSize + bin] = spec.table_entry(at_most);
}

/// The cells along one axis. The first starts half a tile before the plane does.
struct CellAxis {
  int tiles;
  int tile_size;
  float per_sample;

  CellAxis(int count, int size)
      : tiles(count), tile_size(size), per_sample(1.0F / static_cast<float>(size)) {}

  __device__ int cell_at(int position) const {
    return (2 * position + tile_size) / (2 * tile_size);
  }

  /// How far across `cell` a position lies, from 0 to 1.
  __device__ float share(int cell, int position) const {
    return static_cast<float>(2 * position + tile_size - 2 * tile_size * cell) * (per_sample / 2);
  }

  /// The tile whose centre is at the cell's near `side`, 0, or its far one, 1.
  __device__ int tile(int cell, int side) const { return clamp_index(cell - 1 + side, tiles); }
};

struct Blending {
  Plane luma;
  Plane output;
  CellAxis across;
  CellAxis down;
  CodeRange range;
  int bin_shift;
  int bands_per_cell;
  const std::uint16_t* tables;
};

/// How a sample is blended. An Entry holds the top left, top right, bottom left and bottom right
/// tables', and `cell` is the offset of a cell's first in shared memory. The result starts at
/// `kResultByte`.
template <typename T>
struct Blend;

/// Whole-number weights, so that a dot product instruction does each row of the cell.
template <>
struct Blend<std::uint8_t> {
  using Entry = Packed<std::uint8_t, 4>;
  using Weight = std::uint32_t;
  static constexpr std::uint32_t kOne = 1 << 12;
  static constexpr int kResultByte = 3;

  /// Indexed by sample, not by bin, which clamps for free.
  template <typename Lookup>
  __device__ static Entry entry(int sample, CodeRange range, const Lookup& lookup) {
    const int bin = min(max(sample, range.lo), range.hi) - range.lo;
    return Entry::pack({lookup(0, bin), lookup(1, bin), lookup(2, bin), lookup(3, bin)});
  }

  /// The near side's in the low half, and the far side's in the high one.
  __device__ static Weight weight(float share) {
    const std::uint32_t far = __float_as_uint(fmaf(share, kOne, kRoundingBias));
    return __byte_perm(kOne - far, far, 0x5410);
  }

  __device__ static std::uint32_t apply(std::uint32_t cell, const Chunk<std::uint8_t>& chunk, int i,
                                        Weight x, Weight y, const Blending& /*work*/) {
    const std::uint32_t corners =
        *dynamic_shared<std::uint32_t>(chunk.plus(i, cell, sizeof(Entry)));
    // The half that rounds the result goes in with each row's sum.
    return __dp2a_lo(x, corners, kOne / 2) * (y & 0xffff) +
           __dp2a_hi(x, corners, kOne / 2) * (y >> 16);
  }
};

/// An Entry has each table's next entry too, so a dot product interpolates within the bin. Its
/// result has eight bits of fraction, and needs no conversion to be blended, since the smallest
/// floats are evenly spaced. So this file must not be built with `-ftz=true` or `--use_fast_math`.
template <>
struct Blend<std::uint16_t> {
  using Entry = Packed<std::uint16_t, 8>;
  using Weight = float;
  static constexpr int kResultByte = 0;

  template <typename Lookup>
  __device__ static Entry entry(int bin, CodeRange /*range*/, const Lookup& lookup) {
    std::uint32_t values[Entry::kLength];
#pragma unroll
    for (int i = 0; i < Entry::kLength; ++i)
      values[i] = lookup(i / 2, min(bin + i % 2, kTableSize - 1));
    return Entry::pack(values);
  }

  __device__ static Weight weight(float share) { return share; }

  __device__ static std::uint32_t apply(std::uint32_t cell, const Chunk<std::uint16_t>& chunk,
                                        int i, Weight x, Weight y, const Blending& work) {
    const int value =
        min(max(static_cast<int>(chunk[i]), work.range.lo), work.range.hi) - work.range.lo;
    const std::uint32_t bin_and_fraction = value << (8 - work.bin_shift);
    const Entry corners = dynamic_shared<Entry>(cell)[bin_and_fraction >> 8];
    // A byte cannot hold 256, so the weights add up to 255 and the bin's entry is added once more.
    const std::uint32_t shares = bin_and_fraction % 256 * 255 + 255;
    const auto corner = [&](int index) {
      return __uint_as_float(__dp2a_lo(corners.words[index], shares, corners[2 * index]));
    };
    const auto mix = [](float from, float to, float share) { return fmaf(to - from, share, from); };
    return __float_as_uint(mix(mix(corner(0), corner(1), x), mix(corner(2), corner(3), x), y) /
                           256);
  }
};

/// Blocks along y split each row of cells into `bands_per_cell`. Frames go last to first, so as to
/// start with what is still in the L2 cache, and neither loads nor stores push the rest out of it.
template <typename T>
__global__ void __launch_bounds__(kBlendThreads, 3)
    blend_cells(const __grid_constant__ Blending work) {
  using Entry = typename Blend<T>::Entry;
  constexpr int kLength = Chunk<T>::kLength;
  const CellAxis& across = work.across;
  const CellAxis& down = work.down;
  const int frame = gridDim.z - 1 - blockIdx.z;
  const int cell_y = blockIdx.y / work.bands_per_cell;
  const int band = blockIdx.y % work.bands_per_cell;
  const int cell_top = cell_y * down.tile_size - down.tile_size / 2;
  const int top = max(cell_top + down.tile_size * band / work.bands_per_cell, 0);
  const int bottom =
      min(cell_top + down.tile_size * (band + 1) / work.bands_per_cell, work.luma.height);
  if (top >= bottom) return;

  const int entry = threadIdx.y * blockDim.x + threadIdx.x;
  const int left = blockIdx.x * blockDim.x * kLength;
  const int last = min(left + static_cast<int>(blockDim.x) * kLength, work.luma.width) - 1;
  const int x = left + threadIdx.x * kLength;
  const int first_y = top + threadIdx.y;
  const int rows = x <= last ? ceil_div(bottom - first_y, static_cast<int>(blockDim.y)) : 0;
  const auto slot = [&](int row) -> Chunk<T>& {
    return dynamic_shared<Chunk<T>>()[(row & (kRowsAhead - 1)) * kBlendThreads + entry];
  };
  const std::byte* source = work.luma.row<std::byte>(frame, first_y) + x * sizeof(T);
  const std::int64_t source_step = blockDim.y * work.luma.pitch;
  const auto request = [&](int row) {
    if (row < rows) copy_async_last(slot(row), source);
    end_copy_group();
    source += source_step;
  };
#pragma unroll
  for (int row = 0; row < kRowsAhead; ++row) request(row);

  const int first_cell = across.cell_at(left);
  const int last_cell = across.cell_at(last);
  auto* cells = dynamic_shared<Entry>(kLoadedRowsBytes);
  const std::uint16_t* tables =
      work.tables + frame * std::size_t{kTableSize} * down.tiles * across.tiles;
  for (int cell = first_cell; cell <= last_cell; ++cell) {
    cells[(cell - first_cell) * kTableSize + entry] =
        Blend<T>::entry(entry, work.range, [&](int corner, int bin) -> std::uint32_t {
          const int tile =
              down.tile(cell_y, corner / 2) * across.tiles + across.tile(cell, corner % 2);
          return tables[tile * kTableSize + bin];
        });
  }

  std::uint32_t cell_starts[kLength];
  typename Blend<T>::Weight weights[kLength];
  const int own_cell = across.cell_at(min(x, last));
  const float own_share = across.share(own_cell, x);
#pragma unroll
  for (int i = 0; i < kLength; ++i) {
    // The blend is continuous, so a column that rounding puts in the cell before its own comes out
    // the same.
    const float share = fmaf(static_cast<float>(i), across.per_sample, own_share);
    const int cells_on = min(static_cast<int>(share), last_cell - own_cell);
    cell_starts[i] =
        kLoadedRowsBytes + (own_cell + cells_on - first_cell) * kTableSize * sizeof(Entry);
    weights[i] = Blend<T>::weight(share - static_cast<float>(cells_on));
  }
  __syncthreads();

  std::byte* target = work.output.row<std::byte>(frame, first_y) + x * sizeof(T);
  const std::int64_t target_step = blockDim.y * work.output.pitch;
#pragma unroll 1
  for (int row = 0; row < rows; ++row, target += target_step) {
    await_copy_groups<kRowsAhead - 1>();
    const Chunk<T> chunk = slot(row);
    const auto weight_y = Blend<T>::weight(down.share(cell_y, first_y + row * blockDim.y));
    std::uint32_t blended[kLength];
#pragma unroll
    for (int i = 0; i < kLength; ++i)
      blended[i] = Blend<T>::apply(cell_starts[i], chunk, i, weights[i], weight_y, work);
    request(row + kRowsAhead);
    Chunk<T>::pack(blended, Blend<T>::kResultByte).store_last(reinterpret_cast<T*>(target));
  }
}

class CudaClahe final : public ToneKernel {
 public:
  explicit CudaClahe(const ClaheSpec& spec) : spec_(spec) {}

  int table_entries() const override { return spec_.tiles_x * spec_.tiles_y * kTableSize; }

  void make_tables(Stream& stream, const Plane& luma, std::uint16_t* tables,
                   std::byte* /*scratch*/) const override {
    // Blocks are as small as still fills the GPU, so that one's table overlaps the others' counts.
    const int tiles = spec_.tiles_x * spec_.tiles_y * luma.frames;
    const int tiles_per_sm = ceil_div(tiles, gpu_of(stream).multiprocessors);
    const int threads = std::max(kMostCountThreads / tiles_per_sm / kTableSize, 1) * kTableSize;
    const LaunchShape shape{dim3(spec_.tiles_x, spec_.tiles_y, luma.frames), dim3(threads),
                            SharedHistogram::bytes(kTableSize, kCopiesShift)};
    on_integer_type(luma.type, [&]<typename T>(T) {
      launch(stream, make_tile_tables<T>, shape, luma, spec_, tables);
    });
  }

  void apply_tables(Stream& stream, const Plane& luma, const std::uint16_t* tables,
                    const Plane& output) const override {
    const Blending work{.luma = luma,
                        .output = output,
                        .across = {spec_.tiles_x, spec_.tile_width()},
                        .down = {spec_.tiles_y, spec_.tile_height()},
                        .range = spec_.range,
                        .bin_shift = spec_.bin_shift(),
                        .bands_per_cell = ceil_div(spec_.tile_height(), kMostBandRows),
                        .tables = tables};
    on_integer_type(luma.type, [&]<typename T>(T) {
      const auto cells_under = [&](int chunks) {
        return chunks * Chunk<T>::kLength / spec_.tile_width() + 2;
      };
      int chunks = kWarpSize;
      // Narrow tiles get narrow blocks, so that the cells fit in shared memory. One chunk is always
      // narrow enough, even if tiles are one sample wide.
      while (cells_under(chunks) > Chunk<T>::kLength + 2) chunks /= 2;
      const dim3 grid(ceil_div(luma.width, chunks * Chunk<T>::kLength),
                      (spec_.tiles_y + 1) * work.bands_per_cell, luma.frames);
      const std::size_t shared_bytes =
          kLoadedRowsBytes + sizeof(typename Blend<T>::Entry) * kTableSize * cells_under(chunks);
      launch(stream, blend_cells<T>, {grid, dim3(chunks, kBlendThreads / chunks), shared_bytes},
             work);
    });
  }

 private:
  ClaheSpec spec_;
};

}  // namespace
}  // namespace cuda

std::unique_ptr<ToneKernel> make_cuda_kernel(const ClaheSpec& spec, CudaDevice& /*device*/) {
  return std::make_unique<cuda::CudaClahe>(spec);
}

}  // namespace framepipe::kernels
