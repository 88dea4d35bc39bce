#pragma once

// Blocks of 8x8 samples, which one thread holds in its registers, and the vectors that move them.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "encode/h26x/launch.h"

namespace framepipe::encode::h26x {

FRAMEPIPE_INLINE int clamp(int value, int low, int high) {
  return std::min(std::max(value, low), high);
}

FRAMEPIPE_INLINE int clip_sample(int value) { return clamp(value, 0, 255); }
FRAMEPIPE_INLINE int magnitude(int value) { return value < 0 ? -value : value; }

/// Of a value above 0, rounded down.
FRAMEPIPE_INLINE int floor_log2(std::uint32_t value) {
#ifdef __CUDA_ARCH__
  return 31 - __clz(value);
#else
  return 31 - std::countl_zero(value);
#endif
}

/// Quantizers, logarithms and weights have this many steps to the unit.
inline constexpr int kOne = 256;

/// log2 of a value above 0, times kOne, to within 0.01.
FRAMEPIPE_INLINE int fixed_log2(std::uint32_t value) {
  const int whole = floor_log2(value);
  const int fraction = static_cast<int>(value << (31 - whole) >> 23) - kOne;
  return whole * kOne + fraction + (fraction * (kOne - fraction) * 89 >> 16);
}

/// A motion vector, in quarter samples.
struct alignas(4) Vector {
  std::int16_t x;
  std::int16_t y;

  FRAMEPIPE_HD bool operator==(const Vector& other) const { return x == other.x && y == other.y; }
};

FRAMEPIPE_INLINE Vector make_vector(int x, int y) {
  return {static_cast<std::int16_t>(x), static_cast<std::int16_t>(y)};
}

FRAMEPIPE_INLINE Vector operator-(Vector a, Vector b) { return make_vector(a.x - b.x, a.y - b.y); }

FRAMEPIPE_INLINE Vector median(Vector a, Vector b, Vector c) {
  const auto middle = [](int p, int q, int r) { return clamp(r, std::min(p, q), std::max(p, q)); };
  return make_vector(middle(a.x, b.x, c.x), middle(a.y, b.y, c.y));
}

/// About what it takes to code a vector that differs by `difference` from its prediction.
FRAMEPIPE_INLINE int vector_bits(Vector difference) {
  const auto bits = [](int part) {
    return floor_log2((2 * magnitude(part) + 1) * (2 * magnitude(part) + 1));
  };
  return bits(difference.x) + bits(difference.y) + 1;
}

/// A plane of samples. Any padding lies at coordinates below 0 and past its size.
template <typename Sample>
struct SamplesOf {
  Sample* origin;
  int pitch;  ///< in samples

  FRAMEPIPE_HD Sample* at(int x, int y) const { return origin + (y * pitch + x); }
  FRAMEPIPE_HD SamplesOf from(int x, int y) const { return {at(x, y), pitch}; }
};

/// Luma, then the two chroma planes at half its size.
template <typename Sample>
struct Picture420Of {
  SamplesOf<Sample> planes[3];
};

using Samples = SamplesOf<std::uint8_t>;
using Picture420 = Picture420Of<std::uint8_t>;

/// A copy of the `T` at `address`, which is aligned for it.
template <typename T>
FRAMEPIPE_INLINE T load_aligned(const void* address) {
#ifdef __CUDA_ARCH__
  return *static_cast<const T*>(address);
#else
  T value;
  std::memcpy(&value, address, sizeof(value));
  return value;
#endif
}

template <typename T>
FRAMEPIPE_INLINE void store_aligned(void* address, T value) {
#ifdef __CUDA_ARCH__
  *static_cast<T*>(address) = value;
#else
  std::memcpy(address, &value, sizeof(value));
#endif
}

/// Eight samples, the first in the lowest byte.
using Row = std::uint64_t;
static_assert(std::endian::native == std::endian::little);

inline constexpr Row kEachByte = 0x0101010101010101;
inline constexpr Row kEachPair = 0x0001000100010001;
inline constexpr Row kEvenBytes = 0xff * kEachPair;

/// The row that is `stride` bytes past any address, where `stride` is a multiple of 8. The GPU
/// reads the two aligned words around it, and works out the alignment once for all of a block's
/// rows.
FRAMEPIPE_INLINE Row load_row(const std::uint8_t* address, int stride) {
#ifdef __CUDA_ARCH__
  const auto offset = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(address)) & 7;
  const auto* words = reinterpret_cast<const uint2*>(address - offset + stride);
  const uint2 low = words[0];
  const uint2 high = words[1];
  const bool is_late = offset >= 4;
  const std::uint32_t middle = is_late ? high.x : low.y;
  return __funnelshift_r(is_late ? low.y : low.x, middle, 8 * offset) |
         Row{__funnelshift_r(middle, is_late ? high.y : high.x, 8 * offset)} << 32;
#else
  return load_aligned<Row>(address + stride);
#endif
}

FRAMEPIPE_INLINE int sample_of(Row row, int x) { return static_cast<int>(row >> (8 * x)) & 255; }

/// Of a Row that holds four samples of 16 bits.
FRAMEPIPE_INLINE int wide_sample_of(Row row, int x) {
  return static_cast<int>(row >> (16 * x)) & 0xffff;
}

template <typename Sample>
FRAMEPIPE_INLINE Row make_wide_row(const Sample& sample) {
  Row row = 0;
  FRAMEPIPE_UNROLL
  for (int x = 0; x < 4; ++x) row |= Row{static_cast<std::uint16_t>(sample(x))} << (16 * x);
  return row;
}

/// The row of `sample(0)` to `sample(7)`.
template <typename Sample>
FRAMEPIPE_INLINE Row make_row(const Sample& sample) {
  Row row = 0;
  FRAMEPIPE_UNROLL
  for (int x = 0; x < 8; ++x) row |= static_cast<Row>(sample(x)) << (8 * x);
  return row;
}

/// Sample by sample, rounding up.
FRAMEPIPE_INLINE Row average(Row a, Row b) { return (a | b) - (((a ^ b) & 0xfe * kEachByte) >> 1); }

/// Eight samples of row `y`, at `fx` and `fy` eighths of a sample on, as H.264 predicts chroma.
FRAMEPIPE_INLINE Row bilinear_row(Samples plane, int y, int fx, int fy) {
  Row even = 32 * kEachPair;
  Row odd = even;
  FRAMEPIPE_UNROLL
  for (int corner = 0; corner < 4; ++corner) {
    const Row row = load_row(plane.at(corner % 2, 0), (y + corner / 2) * plane.pitch);
    const unsigned weight = (corner % 2 != 0 ? fx : 8 - fx) * (corner / 2 != 0 ? fy : 8 - fy);
    even += (row & kEvenBytes) * weight;
    odd += (row >> 8 & kEvenBytes) * weight;
  }
  return (even >> 6 & kEvenBytes) | (odd >> 6 & kEvenBytes) << 8;
}

struct Block {
  Row rows[8];

  FRAMEPIPE_INLINE int at(int x, int y) const {
#ifdef __CUDA_ARCH__
    return sample_of(rows[y], x);
#else
    return reinterpret_cast<const std::uint8_t*>(rows)[8 * y + x];  // which the compiler vectorizes
#endif
  }
};

/// The block of `row(0)` to `row(7)`.
template <typename MakeRow>
FRAMEPIPE_INLINE Block make_block(const MakeRow& row) {
  Block block;
  FRAMEPIPE_UNROLL
  for (int y = 0; y < 8; ++y) block.rows[y] = row(y);
  return block;
}

FRAMEPIPE_INLINE Block load_block(Samples plane, int x, int y) {
  return make_block([&](int i) { return load_row(plane.at(x, y), i * plane.pitch); });
}

/// `x` is a multiple of 8.
FRAMEPIPE_INLINE Block load_aligned_block(Samples plane, int x, int y) {
  return make_block([&](int i) { return load_aligned<Row>(plane.at(x, y + i)); });
}

FRAMEPIPE_INLINE void store_aligned_block(Samples plane, int x, int y, const Block& block) {
  FRAMEPIPE_UNROLL
  for (int i = 0; i < 8; ++i) store_aligned(plane.at(x, y + i), block.rows[i]);
}

FRAMEPIPE_INLINE Block average(const Block& a, const Block& b) {
  return make_block([&](int y) { return average(a.rows[y], b.rows[y]); });
}

/// Two blocks side by side. The GPU's cache serves 16 bytes in the time of 8, and a search waits
/// for little else.
struct BlockPair {
  Block left;
  Block right;
};

/// The plane's pitch is a multiple of 16.
FRAMEPIPE_INLINE BlockPair load_block_pair(Samples plane, int x, int y) {
#ifdef __CUDA_ARCH__
  const std::uint8_t* first = plane.at(x, y);
  const auto offset = static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(first)) & 15;
  BlockPair pair;
  FRAMEPIPE_UNROLL
  for (int row = 0; row < 8; ++row) {
    const auto* line = reinterpret_cast<const uint4*>(first - offset + row * plane.pitch);
    const uint4 low = line[0];
    const uint4 high = line[1];
    std::uint32_t words[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
    FRAMEPIPE_UNROLL
    for (int i = 0; i < 6; ++i) words[i] = (offset & 8) != 0 ? words[i + 2] : words[i];
    FRAMEPIPE_UNROLL
    for (int i = 0; i < 5; ++i) words[i] = (offset & 4) != 0 ? words[i + 1] : words[i];
    const auto word = [&](int i) -> Row {
      return __funnelshift_r(words[i], words[i + 1], 8 * offset);
    };
    pair.left.rows[row] = word(0) | word(1) << 32;
    pair.right.rows[row] = word(2) | word(3) << 32;
  }
  return pair;
#else
  return {load_block(plane, x, y), load_block(plane, x + 8, y)};
#endif
}

/// `x` is a multiple of 16.
FRAMEPIPE_INLINE BlockPair load_aligned_block_pair(Samples plane, int x, int y) {
  struct alignas(16) Line {
    Row left;
    Row right;
  };
  BlockPair pair;
  FRAMEPIPE_UNROLL
  for (int row = 0; row < 8; ++row) {
    const auto line = load_aligned<Line>(plane.at(x, y + row));
    pair.left.rows[row] = line.left;
    pair.right.rows[row] = line.right;
  }
  return pair;
}

FRAMEPIPE_INLINE BlockPair average(const BlockPair& a, const BlockPair& b) {
  return {average(a.left, b.left), average(a.right, b.right)};
}

/// For code that serves both a Block and a BlockPair.
template <typename Blocks>
FRAMEPIPE_INLINE Blocks load_blocks(Samples plane, int x, int y) {
  if constexpr (std::is_same_v<Blocks, Block>) {
    return load_block(plane, x, y);
  } else {
    return load_block_pair(plane, x, y);
  }
}

FRAMEPIPE_INLINE Block flat_block(int value) {
  return make_block([&](int) { return value * kEachByte; });
}

FRAMEPIPE_INLINE void subtract(const Block& a, const Block& b, int (&difference)[64]) {
#ifdef __CUDA_ARCH__
  FRAMEPIPE_UNROLL
  for (int i = 0; i < 64; ++i) difference[i] = a.at(i % 8, i / 8) - b.at(i % 8, i / 8);
#else
  for (int i = 0; i < 64; ++i) difference[i] = a.at(i, 0) - b.at(i, 0);
#endif
}

/// The sum of absolute differences.
FRAMEPIPE_INLINE int sad(const Block& a, const Block& b) {
  int sum = 0;
#ifdef __CUDA_ARCH__
  FRAMEPIPE_UNROLL
  for (int i = 0; i < 16; ++i)
    sum += __vsadu4(a.rows[i / 2] >> (i % 2 * 32), b.rows[i / 2] >> (i % 2 * 32));
#else
  for (int i = 0; i < 64; ++i) sum += std::abs(a.at(i, 0) - b.at(i, 0));
#endif
  return sum;
}

FRAMEPIPE_INLINE int sum_of(const Block& block) { return sad(block, Block{}); }

/// The sum of squared differences.
FRAMEPIPE_INLINE int ssd(const Block& a, const Block& b) {
  unsigned sum = 0;
#ifdef __CUDA_ARCH__
  FRAMEPIPE_UNROLL
  for (int i = 0; i < 16; ++i) {
    const unsigned apart =
        __vabsdiffu4(a.rows[i / 2] >> (i % 2 * 32), b.rows[i / 2] >> (i % 2 * 32));
    sum = __dp4a(apart, apart, sum);
  }
#else
  for (int i = 0; i < 64; ++i) sum += (a.at(i, 0) - b.at(i, 0)) * (a.at(i, 0) - b.at(i, 0));
#endif
  return static_cast<int>(sum);
}

/// The sum of the magnitudes of the difference's Hadamard transform, on about the scale of `sad`.
/// It tells better than `sad` what the difference costs to code.
FRAMEPIPE_INLINE int satd(const Block& a, const Block& b) {
  // Each word has two 16-bit numbers, from columns that are 2 apart, so that one addition serves
  // both. The bias keeps them above 0, where they cannot borrow from each other.
  constexpr std::uint32_t kBias = 0x40004000;
  std::uint32_t words[32];
  FRAMEPIPE_UNROLL
  for (int i = 0; i < 16; ++i) {
    const auto from = static_cast<std::uint32_t>(a.rows[i / 2] >> (i % 2 * 32));
    const auto less = static_cast<std::uint32_t>(b.rows[i / 2] >> (i % 2 * 32));
    words[i] = (from & 0x00ff00ff) - (less & 0x00ff00ff);
    words[16 + i] = (from >> 8 & 0x00ff00ff) - (less >> 8 & 0x00ff00ff);
  }
  words[0] += kBias;
  FRAMEPIPE_UNROLL
  for (int pass = 0; pass < 5; ++pass) {
    std::uint32_t next[32];
    FRAMEPIPE_UNROLL
    for (int i = 0; i < 16; ++i) {
      next[2 * i] = words[i] + words[16 + i];
      next[2 * i + 1] = words[i] - words[16 + i];
    }
    FRAMEPIPE_UNROLL
    for (int i = 0; i < 32; ++i) words[i] = next[i];
  }
  // The last pass is within each word, and |p + q| + |p - q| is twice the larger magnitude.
  int sum = 0;
  FRAMEPIPE_UNROLL
  for (const std::uint32_t word : words) {
    sum += std::max(magnitude(static_cast<int>(word & 0xffff) - 0x4000),
                    magnitude(static_cast<int>(word >> 16) - 0x4000));
  }
  return sum / 2;
}

/// `side` is 0 to 3, for left, right, up and down.
FRAMEPIPE_INLINE Vector stepped(Vector from, int side, int step) {
  const int offset = side % 2 != 0 ? step : -step;
  return side < 2 ? make_vector(from.x + offset, from.y) : make_vector(from.x, from.y + offset);
}

/// The best of the vectors that it has been shown.
template <typename Cost>
struct VectorSearch {
  Cost cost_of;
  Vector best{};
  int best_cost = INT32_MAX;

  FRAMEPIPE_INLINE void consider(Vector vector) {
    if (vector == best && best_cost != INT32_MAX) return;
    const int cost = cost_of(vector);
    if (cost < best_cost) {
      best = vector;
      best_cost = cost;
    }
  }

  /// Moves by `step` across or down while that helps, `moves` times at most.
  FRAMEPIPE_INLINE void descend(int step, int moves) {
    Vector previous = best;
    for (int move = 0; move < moves; ++move) {
      const Vector center = best;
      FRAMEPIPE_NO_UNROLL
      for (int side = 0; side < 4; ++side) {
        const Vector next = stepped(center, side, step);
        if (next != previous) consider(next);
      }
      if (best == center) return;
      previous = center;
    }
  }
};

template <typename Cost>
FRAMEPIPE_INLINE VectorSearch<Cost> make_search(const Cost& cost_of) {
  return {cost_of};
}

}  // namespace framepipe::encode::h26x
