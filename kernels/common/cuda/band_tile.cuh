#pragma once

// The device's half of filtering by banded products: a tile of raw samples in shared memory, from
// which each warp makes a strip 64 bytes wide. Of every 16x8 block that it reads, or gives to a
// Writer, lane i holds the four samples of row i / 4 that start at column 4 * (i % 4).

#include "kernels/common/cuda/async_copy.cuh"
#include "kernels/common/cuda/band_matrix.h"
#include "kernels/common/cuda/launch.cuh"
#include "kernels/common/cuda/ptx.cuh"
#include "kernels/common/cuda/samples.cuh"

namespace framepipe::kernels::cuda {

inline constexpr int kStripBytes = 64;
inline constexpr int kTileWarps = 4;
inline constexpr int kTileThreads = kTileWarps * kWarpSize;
inline constexpr int kTileBytes = kTileWarps * kStripBytes;

template <typename T>
inline constexpr int kStripBlocks = kStripBytes / sizeof(T) / kBandBlock;

/// The whole numbers that a lane has made of one row of a strip, in the low bits.
template <typename T>
using StripCodes = std::uint32_t[kStripBlocks<T>][4];

struct TileShape {
  int rows;    ///< of output
  int halo_x;  ///< samples on each side
  int halo_y;
  int margin;  ///< `halo_x` in bytes, up to a whole chunk
  int pitch;

  /// Tiles of about `wanted_rows`, a multiple of `row_step`, that share the plane's height evenly.
  static TileShape cover(PlaneShape plane, int reach, int halo_y, int wanted_rows, int row_step) {
    const int rows =
        round_up(ceil_div(plane.height, ceil_div(plane.height, wanted_rows)), row_step);
    return of(rows, size_of(plane.type), reach, halo_y);
  }

  /// A kernel that knows its reach calls this itself, so that the pitch is a constant.
  __host__ __device__ static constexpr TileShape of(int rows, int sample_bytes, int reach,
                                                    int halo_y) {
    const int halo_x = reach * kBandBlock / 2;
    const int margin = round_up(halo_x * sample_bytes, 16);
    // An odd number of the spans that four lanes read puts the rows of a load in different banks.
    const int span = kBandBlock * sample_bytes;
    const int pitch = (ceil_div(kTileBytes + 2 * margin, span) | 1) * span;
    return {rows, halo_x, halo_y, margin, pitch};
  }

  LaunchShape launch_shape(const Plane& plane) const {
    return {
        dim3(ceil_div(plane.row_bytes(), kTileBytes), ceil_div(plane.height, rows), plane.frames),
        kTileThreads, static_cast<std::size_t>(pitch) * (rows + 2 * halo_y)};
  }
};

/// One thread's view of its block's tile.
template <typename T>
class BandTile {
 public:
  /// Loads the tile, borders and all. Every thread of the block must call this.
  __device__ BandTile(const Plane& input, const PlaneTraits& traits, const TileShape& shape)
      : pitch_(shape.pitch),
        top_(blockIdx.y * shape.rows),
        rows_(min(shape.rows, input.height - top_)),
        sample_mask_(traits.max_value() * 0x10001U),
        origin_(dynamic_shared<std::byte>() + shape.halo_y * shape.pitch + shape.margin) {
    copy_rows(input, traits, shape);
    extend_rows(traits, shape);
  }

  /// How many of the tile's rows are in the plane.
  __device__ int rows() const { return rows_; }

  __device__ static bool strip_is_in(const Plane& plane) {
    return static_cast<int>(blockIdx.x) * kTileBytes + strip_offset() < plane.row_bytes();
  }

  /// Where the strip starts in `plane`, `y` rows below the tile's top.
  __device__ std::byte* strip_row(const Plane& plane, int y) const {
    return plane.row<std::byte>(blockIdx.z, top_ + y) + blockIdx.x * kTileBytes + strip_offset();
  }

  /// This lane's samples of the block at (x, y) from the strip's corner.
  __device__ Packed<T, 4> samples(int x, int y) const {
    const std::byte* row = origin_ + (y + lane() / 4) * pitch_ + strip_offset();
    return Packed<T, 4>::load(reinterpret_cast<const T*>(row) + lane() % 4 * 4 + x);
  }

  /// `sums[i] += band * block i`, for the strip's eight rows from `y` on. The sums come out
  /// transposed.
  template <int kReach>
  __device__ void filter_rows(const uint4 (&band)[kReach + 1], int y,
                              float (&sums)[kStripBlocks<T>][4]) const {
#pragma unroll
    for (int input = 0; input < kStripBlocks<T> + kReach; ++input) {
      const uint2 halves = as_halves(samples(input * kBandBlock - kReach * kBandBlock / 2, y));
#pragma unroll
      for (int matrix = 0; matrix <= kReach; ++matrix) {
        const int block = input - matrix;
        if (block >= 0 && block < kStripBlocks<T>) multiply_add(sums[block], band[matrix], halves);
      }
    }
  }

  /// Writes a strip from the top down, eight rows at a time.
  class Writer {
   public:
    __device__ Writer(const BandTile& tile, const Plane& output)
        : step_(8 * output.pitch),
          rows_left_(tile.rows_ - lane() / 4),
          target_(tile.strip_row(output, lane() / 4) + lane() % 4 * (sizeof(T) == 1 ? 16 : 8)) {}

    /// Every lane of the warp must call this.
    __device__ void write(const StripCodes<T>& codes) {
      if constexpr (sizeof(T) == 1) {
        const auto word = [&](int block) { return Packed<T, 4>::pack(codes[block]).words[0]; };
        write_words({word(0), word(1), word(2), word(3)});
      } else {
        if (rows_left_ > 0) {
#pragma unroll
          for (int block = 0; block < kStripBlocks<T>; ++block) {
            Packed<T, 4>::pack(codes[block])
                .store(reinterpret_cast<T*>(target_) + block * kBandBlock);
          }
        }
        advance();
      }
    }

    /// Likewise, for bytes that are packed already: a word for each block. The caches give them up
    /// first, since a batch is larger than they are.
    __device__ void write_words(const uint4& words) {
      const uint4 chunk = transpose_in_fours(words);
      if (rows_left_ > 0) __stcs(reinterpret_cast<uint4*>(target_), chunk);
      advance();
    }

   private:
    __device__ void advance() {
      target_ += step_;
      rows_left_ -= 8;
    }

    std::int64_t step_;
    int rows_left_;
    std::byte* target_;
  };

  __device__ static int lane() { return threadIdx.x % kWarpSize; }

 private:
  __device__ static int strip_offset() { return threadIdx.x / kWarpSize * kStripBytes; }

  /// The mask keeps what was never loaded from reading as NaN, which a zero weight would not
  /// cancel.
  __device__ uint2 as_halves(const Packed<T, 4>& packed) const {
    if constexpr (sizeof(T) == 1) {
      return {__byte_perm(packed.words[0], 0, 0x4140), __byte_perm(packed.words[0], 0, 0x4342)};
    } else {
      return {packed.words[0] & sample_mask_, packed.words[1] & sample_mask_};
    }
  }

  /// Transposes within each group of four lanes: lane i gets word i of all four. That makes a row's
  /// words adjacent again.
  __device__ static uint4 transpose_in_fours(const uint4& words) {
    __shared__ uint4 exchange[kTileWarps][kWarpSize];
    // In this order there are no bank conflicts.
    const auto slot = [](int four, int member) { return 4 * four + (member ^ (four / 2)); };
    uint4* slots = exchange[threadIdx.x / kWarpSize];
    __syncwarp();
    slots[slot(lane() / 4, lane() % 4)] = words;
    __syncwarp();
    return load_matrices(slots + slot(lane() % 8, lane() / 8));
  }

  __device__ void copy_rows(const Plane& input, const PlaneTraits& traits,
                            const TileShape& shape) const {
    const int chunks = (kTileBytes + 2 * shape.margin) / 16;
    const int rows_at_once = kTileThreads / chunks;
    const int first_row = threadIdx.x / chunks;
    const int offset = threadIdx.x % chunks * 16 - shape.margin;
    const int source_offset = blockIdx.x * kTileBytes + offset;
    if (first_row < rows_at_once && source_offset >= 0 && source_offset < input.row_bytes()) {
      const int end = rows_ + shape.halo_y;
      int y = first_row - shape.halo_y;
      std::byte* chunk = origin_ + y * pitch_ + offset;
      const auto copy_past_border = [&](int stop) {
#pragma unroll 1
        for (; y < stop; y += rows_at_once, chunk += rows_at_once * pitch_) {
          const int source_y = border_index(top_ + y, input.height, traits.border);
          if (source_y >= 0) {
            copy_async(*reinterpret_cast<uint4*>(chunk),
                       input.row<std::byte>(blockIdx.z, source_y) + source_offset);
          } else {
            Chunk<T>::filled(traits.outside).store(reinterpret_cast<T*>(chunk));
          }
        }
      };
      copy_past_border(-top_);
      const std::byte* source = input.row<std::byte>(blockIdx.z, top_ + y) + source_offset;
      for (const int stop = min(end, input.height - top_); y < stop; y += rows_at_once) {
        copy_async(*reinterpret_cast<uint4*>(chunk), source);
        chunk += rows_at_once * pitch_;
        source += rows_at_once * input.pitch;
      }
      copy_past_border(end);
    }
    end_copy_group();
    await_copy_groups<0>();
    __syncthreads();
  }

  /// Fills the columns past the plane's sides from the tile itself, which holds all that they
  /// repeat.
  __device__ void extend_rows(const PlaneTraits& traits, const TileShape& shape) const {
    constexpr int kTileWidth = kTileBytes / sizeof(T);
    const int left = blockIdx.x * kTileWidth;
    const int width = traits.shape.width;
    const int before = left == 0 ? shape.halo_x : 0;
    const int after = min(max(left + kTileWidth + shape.halo_x - width, 0), shape.halo_x);
    const int columns = before + after;
    if (columns == 0) return;

    const int rows_at_once = kTileThreads / columns;
    const int first_row = threadIdx.x / columns;
    const int column = threadIdx.x % columns - before;
    const int x = column < 0 ? column : width + column;
    const int source_x = border_index(x, width, traits.border);
    if (first_row < rows_at_once) {
      for (int y = first_row - shape.halo_y; y < rows_ + shape.halo_y; y += rows_at_once) {
        T* row = reinterpret_cast<T*>(origin_ + y * pitch_);
        row[x - left] = source_x >= 0 ? row[source_x - left] : static_cast<T>(traits.outside);
      }
    }
    __syncthreads();
  }

  int pitch_;
  int top_;
  int rows_;
  std::uint32_t sample_mask_;
  std::byte* origin_;  ///< of the tile's first output sample
};

}  // namespace framepipe::kernels::cuda
