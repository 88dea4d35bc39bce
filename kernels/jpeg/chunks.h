#pragma once

// A scan is cut into chunks of equal size, and a thread takes the blocks that start in its chunk.
// Where the first of those starts depends on all the codes before it. But Huffman codes fall into
// step by themselves, so a thread that starts to read a little earlier nearly always finds it.
//
// `SurveyChunk` does that. The host then checks that each chunk starts where the last one ended,
// and sums the blocks and the DC differences. With those, `DecodeChunk` gives the samples.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "core/plane.h"
#include "kernels/common/atomic.h"
#include "kernels/jpeg/idct.h"

namespace framepipe::kernels::jpeg {

inline constexpr int kComponents = 3;
inline constexpr int kMostMcuBlocks = 10;
inline constexpr int kLongestCode = 16;
inline constexpr std::uint32_t kChunkBits = 256 * 8;
inline constexpr std::uint32_t kRunUpBits = 1024 * 8;

/// A block that starts in the data may be read this far past their end.
inline constexpr std::size_t kPaddingBytes = 256;

struct Code {
  std::uint8_t length = 0;  ///< 0 for no valid code
  std::uint8_t symbol = 0;
};

struct CodeTable {
  static constexpr int kShortBits = 9;

  std::array<Code, 1 << kShortBits> short_codes;
  // These two are by length.
  std::array<std::uint32_t, kLongestCode + 1> ends;  ///< the next code, filled up to 16 bits
  std::array<int, kLongestCode + 1> offsets;         ///< from a code to its place in `symbols`
  std::array<std::uint8_t, 256> symbols;

  FRAMEPIPE_HD Code find(std::uint32_t ahead) const {
    const Code code = short_codes[ahead >> (32 - kShortBits)];
    if (code.length > 0) return code;
    for (int length = kShortBits + 1; length <= kLongestCode; ++length) {
      if (ahead >> (32 - kLongestCode) < ends[length]) {
        return {static_cast<std::uint8_t>(length),
                symbols[static_cast<int>(ahead >> (32 - length)) + offsets[length]]};
      }
    }
    return {};
  }
};

struct ScanTables {
  struct Component {
    CodeTable dc;
    CodeTable ac;
    std::array<std::uint16_t, kCoefficients> steps;
    int columns;
    int rows;
  };

  struct McuBlock {
    int component;
    int column;
    int row;
  };

  std::array<Component, kComponents> components;
  std::array<McuBlock, kMostMcuBlocks> mcu;
  int mcu_blocks;
  int mcu_columns;
  std::array<std::uint8_t, kCoefficients> zigzag;  ///< each coefficient's place in its block
  int implausible_blocks;  ///< above 0 if `DecodeChunk` met one that no picture gives
};

/// The start of a block.
struct Place {
  std::uint32_t bit = 0;
  int in_mcu = 0;

  bool operator==(const Place&) const = default;
};

/// Its positions are bits of the scan, without its stuffed zeros and its markers.
struct Chunk {
  std::uint32_t start = 0;
  std::uint32_t interval_start = 0;  ///< of its restart interval
  std::uint32_t interval_end = 0;

  // What `SurveyChunk` finds. The host then puts the predictions at `first` in `dc`.
  Place first;
  Place next;                         ///< the first of the next chunk
  int blocks = 0;                     ///< -1 if a code is not valid
  std::array<int, kComponents> dc{};  ///< the sums of the differences

  int first_mcu = 0;  ///< from the host
};

struct ScanView {
  const std::uint32_t* words;  ///< most significant byte first, and padded
  ScanTables* tables;
  Chunk* chunks;

  /// The 32 bits from `bit` on.
  FRAMEPIPE_HD std::uint32_t peek(std::uint32_t bit) const {
    const auto word = [this](std::uint32_t index) -> std::uint64_t {
#ifdef __CUDA_ARCH__
      return __byte_perm(words[index], 0, 0x0123);
#else
      return __builtin_bswap32(words[index]);
#endif
    };
    return (word(bit / 32) << 32U | word(bit / 32 + 1)) >> (32 - bit % 32);
  }

  /// Calls `take(index, value)` for the DC difference and each AC coefficient that is not zero
  /// (F.2.2), and moves on to the next block. Returns false, in mid-block, for what is not valid.
  template <typename Take>
  FRAMEPIPE_HD bool read_block(Place& at, const Take& take) const {
    constexpr int kSixteenZeros = 0xF0;
    const ScanTables::Component& component = tables->components[tables->mcu[at.in_mcu].component];
    for (int index = 0; index < kCoefficients; ++index) {
      const bool is_dc = index == 0;
      const std::uint32_t ahead = peek(at.bit);
      const Code code = (is_dc ? component.dc : component.ac).find(ahead);
      const int size = is_dc ? code.symbol : code.symbol % 16;
      if (code.length == 0 || size > (is_dc ? 11 : 10)) return false;
      at.bit += code.length + size;
      if (!is_dc && code.symbol == 0) break;
      if (!is_dc) index += code.symbol / 16;
      if (index >= kCoefficients || (!is_dc && size == 0 && code.symbol != kSixteenZeros))
        return false;
      if (size == 0) continue;
      const int bits = static_cast<int>(ahead << code.length >> (32 - size));
      take(index, bits >> (size - 1) != 0 ? bits : bits + 1 - (1 << size));
    }
    at.in_mcu = at.in_mcu + 1 < tables->mcu_blocks ? at.in_mcu + 1 : 0;
    return true;
  }

  /// True if only the ones that fill a last byte lie between `bit` and `end`. No code is all ones.
  FRAMEPIPE_HD bool is_at_end(std::uint32_t bit, std::uint32_t end) const {
    return bit == end || (end - bit < 8 && ~peek(bit) >> (32 - (end - bit)) == 0);
  }

  /// Counts the blocks from `first` on that start in the chunk.
  FRAMEPIPE_HD void survey(Chunk& chunk, Place first) const {
    const std::uint32_t interval_end = chunk.interval_end;
    const std::uint32_t end = std::min(chunk.start + kChunkBits, interval_end);
    Place at = first;
    int blocks = 0;
    std::array<int, kComponents> sums{};
    while (blocks >= 0 && at.bit < end && !is_at_end(at.bit, interval_end)) {
      int& sum = sums[tables->mcu[at.in_mcu].component];
      const auto add_dc = [&](int index, int value) { sum += index == 0 ? value : 0; };
      blocks = read_block(at, add_dc) ? blocks + 1 : -1;
    }
    chunk.first = first;
    chunk.next = at;
    chunk.blocks = blocks;
    chunk.dc = sums;
  }
};

struct SurveyChunk {
  ScanView scan;

  FRAMEPIPE_HD void operator()(int /*frame*/, int number) const {
    Chunk& chunk = scan.chunks[number];
    const std::uint32_t start = chunk.start;
    Place at{start - chunk.interval_start > kRunUpBits ? start - kRunUpBits : chunk.interval_start};
    while (at.bit < start) {
      if (!scan.read_block(at, [](int /*index*/, int /*value*/) {})) ++at.bit;
    }
    scan.survey(chunk, at);
  }
};

struct DecodeChunk {
  ScanView scan;
  std::array<Plane, kComponents> planes;

  FRAMEPIPE_HD void operator()(int /*frame*/, int number) const {
    Chunk chunk = scan.chunks[number];
    const ScanTables& tables = *scan.tables;
    Place at = chunk.first;
    for (int left = chunk.blocks, mcu = chunk.first_mcu; left > 0; --left) {
      const ScanTables::McuBlock place = tables.mcu[at.in_mcu];
      const ScanTables::Component& component = tables.components[place.component];
      Block block{};
      scan.read_block(at, [&](int index, int value) { block[tables.zigzag[index]] = value; });
      block[0] = chunk.dc[place.component] += block[0];
      if (!dequantize(block, component.steps)) {
        atomic_add(scan.tables->implausible_blocks, 1);
        return;
      }
      store(block, planes[place.component],
            kSide * (mcu % tables.mcu_columns * component.columns + place.column),
            kSide * (mcu / tables.mcu_columns * component.rows + place.row));
      if (at.in_mcu == 0) ++mcu;
    }
  }

 private:
  /// A plane's rows have room for a last whole block.
  FRAMEPIPE_HD static void store(Block& block, const Plane& plane, int left, int top) {
    if (left >= plane.width) return;
    transform_columns(block);
    for (int y = 0; y < kSide && top + y < plane.height; ++y)
      plane.row<SampleRow>(0, top + y)[left / kSide] = transform_row(block, y);
  }
};

}  // namespace framepipe::kernels::jpeg
