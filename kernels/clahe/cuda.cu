// CLAHE in two launches.
//
// The first gives each tile a block, which counts, clips and sums without leaving shared memory. In
// the second, a cell is the area between four tiles' centres. A block packs the four tables of each
// cell that it touches side by side, so one lookup fetches all that a sample blends; and a thread
// stays in its columns, so their cells and weights are worked out once.

#include <cub/block/block_scan.cuh>

#include "kernels/clahe/clahe.h"
#include "kernels/common/cuda/chunk_walk.cuh"
#include "kernels/common/cuda/histogram.cuh"
#include "kernels/common/planes.h"

namespace framepipe::kernels {
namespace cuda {
namespace {

constexpr int kTableSize = ClaheSpec::kTableSize;
constexpr int kTileTableThreads = 512;
constexpr int kBlendThreads = kTableSize;  // a thread for each entry of a table
constexpr int kCopiesShift = SharedHistogram::kCopyForEachLane;
constexpr int kMostBandRows = 144;
constexpr int kMostCells = 18;  // for a block; a chunk's worth, even if tiles are one sample wide

template <typename T>
__global__ void __launch_bounds__(kTileTableThreads, 2)
    make_tile_tables(Plane luma, ClaheSpec spec, std::uint16_t* tables) {
  using Scan = cub::BlockScan<int, kTileTableThreads, cub::BLOCK_SCAN_WARP_SCANS>;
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
                     [&](const Chunk<T>& chunk, int i) { count(chunk[i]); });
  const int first_reflected = max(left, luma.width);
  const int reflected = right - first_reflected;
  for (int i = threadIdx.x; i < reflected * spec.tile_height(); i += kTileTableThreads) {
    const T* row = luma.row<T>(blockIdx.z, reflect_index(top + i / reflected, luma.height));
    count(row[reflect_index(first_reflected + i % reflected, luma.width)]);
  }
  __syncthreads();

  // Clamping the histogram is the same as clamping each sample.
  if (bin < kTableSize) {
    atomicAdd(&counts[min(max(bin - (spec.range.lo >> shift), 0), spec.bins() - 1)],
              static_cast<int>(histogram.total(bin)));
  }
  __syncthreads();
  const bool is_bin = bin < spec.bins();
  const int clipped = is_bin ? min(counts[bin], spec.bin_limit()) : 0;
  if (is_bin && counts[bin] > clipped) atomicAdd(&excess, counts[bin] - clipped);
  __syncthreads();

  int at_most = is_bin ? clipped + spec.share_of_excess(bin, excess) : 0;
  Scan(scan_storage).InclusiveSum(at_most, at_most);
  const std::size_t tile =
      (std::size_t{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  if (bin < kTableSize) tables[tile * kTableSize + bin] = spec.table_entry(at_most);
}

/// Along one axis: the cell of a position, and how far across it the position lies.
struct CellPlace {
  int cell;
  float share;

  __device__ CellPlace(int position, int tile_size)
      : cell((2 * position + tile_size) / (2 * tile_size)),
        share(static_cast<float>(2 * position + tile_size - 2 * tile_size * cell) /
              static_cast<float>(2 * tile_size)) {}
};

/// How a sample is blended. An Entry holds the top left, top right, bottom left and bottom right
/// tables'.
template <typename T>
struct Blend;

/// Whole-number weights, so that a dot product instruction does each row of the cell.
template <>
struct Blend<std::uint8_t> {
  using Entry = Packed<std::uint8_t, 4>;
  using Weight = std::uint32_t;
  static constexpr std::uint32_t kOne = 1 << 12;

  /// Indexed by sample, not by bin, which clamps for free.
  __device__ static int bin_of_entry(int entry, const ClaheSpec& spec) {
    return min(max(entry, spec.range.lo), spec.range.hi) - spec.range.lo;
  }

  __device__ static Weight weight(float share) {
    const auto far = static_cast<std::uint32_t>(share * kOne + 0.5F);
    return (kOne - far) | far << 16;
  }

  __device__ static std::uint32_t apply(const Entry* cell, std::uint32_t sample, Weight x, Weight y,
                                        const ClaheSpec& /*spec*/) {
    const std::uint32_t corners = cell[sample].words[0];
    return (__dp2a_lo(x, corners, 0U) * (y & 0xffff) + __dp2a_hi(x, corners, 0U) * (y >> 16) +
            kOne * kOne / 2) >>
           24;
  }
};

template <>
struct Blend<std::uint16_t> {
  using Entry = Packed<std::uint16_t, 4>;
  using Weight = float;

  __device__ static int bin_of_entry(int entry, const ClaheSpec& /*spec*/) { return entry; }
  __device__ static Weight weight(float share) { return share; }

  __device__ static std::uint32_t apply(const Entry* cell, std::uint32_t sample, Weight x, Weight y,
                                        const ClaheSpec& spec) {
    const auto mix = [](float from, float to, float share) { return fmaf(to - from, share, from); };
    const auto blend = [&](const Entry corners) {
      return mix(mix(corners.as_float(0), corners.as_float(1), x),
                 mix(corners.as_float(2), corners.as_float(3), x), y);
    };
    const int shift = spec.bin_shift();
    const int value =
        min(max(static_cast<int>(sample), spec.range.lo), spec.range.hi) - spec.range.lo;
    const int bin = value >> shift;
    const float within_bin =
        __uint_as_float((value << (23 - shift) & 0x7fffff) | __float_as_uint(1.0F)) - 1.0F;
    return __float_as_uint(
        mix(blend(cell[bin]), blend(cell[min(bin + 1, kTableSize - 1)]), within_bin) +
        kRoundingBias);
  }
};

/// Blocks along y split each row of cells into `bands_per_cell`. Frames go last to first, so as to
/// start with what is still in the L2 cache.
template <typename T>
__global__ void __launch_bounds__(kBlendThreads, 3)
    blend_cells(Plane luma, Plane output, ClaheSpec spec, int bands_per_cell,
                const std::uint16_t* tables) {
  using Entry = typename Blend<T>::Entry;
  constexpr int kLength = Chunk<T>::kLength;
  constexpr int kRowsInFlight = 4;
  const int frame = gridDim.z - 1 - blockIdx.z;
  const int tile_width = spec.tile_width();
  const int tile_height = spec.tile_height();
  const int cell_y = blockIdx.y / bands_per_cell;
  const int band = blockIdx.y % bands_per_cell;
  const int cell_top = cell_y * tile_height - tile_height / 2;
  const int top = max(cell_top + tile_height * band / bands_per_cell, 0);
  const int bottom = min(cell_top + tile_height * (band + 1) / bands_per_cell, luma.height);
  if (top >= bottom) return;

  const int left = blockIdx.x * blockDim.x * kLength;
  const int last = min(left + static_cast<int>(blockDim.x) * kLength, luma.width) - 1;
  const int first_cell = CellPlace(left, tile_width).cell;
  Entry* cells = dynamic_shared<Entry>();
  const int entry = threadIdx.y * blockDim.x + threadIdx.x;
  for (int cell = first_cell; cell <= CellPlace(last, tile_width).cell; ++cell) {
    const auto corner = [&](int tile_x, int tile_y) -> std::uint32_t {
      const std::size_t row =
          std::size_t{1} * frame * spec.tiles_y + min(max(tile_y, 0), spec.tiles_y - 1);
      const std::size_t tile = row * spec.tiles_x + min(max(tile_x, 0), spec.tiles_x - 1);
      return tables[tile * kTableSize + Blend<T>::bin_of_entry(entry, spec)];
    };
    cells[(cell - first_cell) * kTableSize + entry] =
        Entry::pack({corner(cell - 1, cell_y - 1), corner(cell, cell_y - 1),
                     corner(cell - 1, cell_y), corner(cell, cell_y)});
  }
  __syncthreads();

  const int x = left + threadIdx.x * kLength;
  if (x > last) return;
  const float per_column = 1.0F / static_cast<float>(tile_width);
  const float per_row = 1.0F / static_cast<float>(tile_height);
  const CellPlace start(x, tile_width);
  int cell_starts[kLength];
  typename Blend<T>::Weight weights[kLength];
#pragma unroll
  for (int i = 0; i < kLength; ++i) {
    // The blend is continuous, so a column that rounding puts in the cell before its own comes out
    // the same.
    const float across = fmaf(static_cast<float>(min(i, last - x)), per_column, start.share);
    const int cell = min(start.cell + static_cast<int>(across), CellPlace(last, tile_width).cell);
    cell_starts[i] = (cell - first_cell) * kTableSize;
    weights[i] = Blend<T>::weight(across - static_cast<float>(cell - start.cell));
  }

  const float top_share = CellPlace(cell_top + tile_height, tile_height).share;
  for (int first_y = top + threadIdx.y; first_y < bottom; first_y += kRowsInFlight * blockDim.y) {
    Chunk<T> chunks[kRowsInFlight];
#pragma unroll
    for (int row = 0; row < kRowsInFlight; ++row) {
      const int y = first_y + row * blockDim.y;
      if (y < bottom) chunks[row] = Chunk<T>::load(luma.row<T>(frame, y) + x);
    }
#pragma unroll
    for (int row = 0; row < kRowsInFlight; ++row) {
      const int y = first_y + row * blockDim.y;
      if (y >= bottom) break;
      const auto weight_y =
          Blend<T>::weight(fmaf(static_cast<float>(y - cell_top), per_row, top_share));
      std::uint32_t blended[kLength];
#pragma unroll
      for (int i = 0; i < kLength; ++i) {
        blended[i] =
            Blend<T>::apply(cells + cell_starts[i], chunks[row][i], weights[i], weight_y, spec);
      }
      Chunk<T>::pack(blended).store(output.row<T>(frame, y) + x);
    }
  }
}

class CudaClahe final : public ToneKernel {
 public:
  explicit CudaClahe(const ClaheSpec& spec) : spec_(spec) {}

  int table_entries() const override { return spec_.tiles_x * spec_.tiles_y * kTableSize; }

  void make_tables(Stream& stream, const Plane& luma, std::uint16_t* tables,
                   std::byte* /*scratch*/) const override {
    const LaunchShape shape{dim3(spec_.tiles_x, spec_.tiles_y, luma.frames), kTileTableThreads,
                            SharedHistogram::bytes(kTableSize, kCopiesShift)};
    on_integer_type(luma.type, [&]<typename T>(T) {
      launch(stream, make_tile_tables<T>, shape, luma, spec_, tables);
    });
  }

  void apply_tables(Stream& stream, const Plane& luma, const std::uint16_t* tables,
                    const Plane& output) const override {
    on_integer_type(luma.type, [&]<typename T>(T) {
      const auto cells_under = [&](int chunks) {
        return chunks * Chunk<T>::kLength / spec_.tile_width() + 2;
      };
      int chunks = kWarpSize;
      while (cells_under(chunks) > kMostCells) chunks /= 2;
      const int bands_per_cell = ceil_div(spec_.tile_height(), kMostBandRows);
      const dim3 grid(ceil_div(luma.width, chunks * Chunk<T>::kLength),
                      (spec_.tiles_y + 1) * bands_per_cell, luma.frames);
      const std::size_t shared_bytes =
          sizeof(typename Blend<T>::Entry) * kTableSize * cells_under(chunks);
      launch(stream, blend_cells<T>, {grid, dim3(chunks, kBlendThreads / chunks), shared_bytes},
             luma, output, spec_, bands_per_cell, tables);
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
