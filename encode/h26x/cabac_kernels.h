#pragma once

// CABAC, the arithmetic coder of H.264 (9.3.4) and HEVC, on thousands of threads for one stream:
// a slice, or one of HEVC's rows.
//
// As the standards give it, each bin depends on the one before in three ways. Each is cut here, and
// the code that comes out is still exactly the serial coder's.
//
//   1. A context's state depends only on its own bins, so the bins are sorted by context. The
//      states have an order that no bin changes. If a run of bins takes the lowest and the highest
//      to the same state, it takes every state there, and the next run can start from it.
//   2. After a least probable symbol (LPS), the range is one of only four values. So the bins are
//      cut into pieces after an LPS, and each piece is tried with all four.
//   3. The code is a sum, to which each LPS adds at a place that the shifts before it give. Once
//      those are counted, the pieces add their parts in any order.

#include <cstdint>

#include "encode/h26x/block.h"

namespace framepipe::encode::h26x {

/// A context's number times 2, plus the bin's value.
using Bin = std::uint16_t;

inline constexpr int kMaxContexts = 160;
inline constexpr int kTerminateContext = kMaxContexts;  ///< a 1 in it ends the stream
inline constexpr int kBypassContext = kMaxContexts + 1;

/// The bins that one thread takes.
inline constexpr int kChunkBins = 256;
inline constexpr int kTileChunks = 32;

/// An array whose chunks are interleaved in short runs. The threads of a warp, each going through
/// its own chunk, then read neighbouring addresses, and find most of them in the cache. Its size is
/// a whole number of tiles.
template <typename T>
struct Chunked {
  T* data;
  std::uint32_t offset = 0;

  FRAMEPIPE_INLINE T& operator[](std::uint32_t i) const {
    i += offset;
    constexpr std::uint32_t kTile = kChunkBins * kTileChunks;
    constexpr std::uint32_t kRun = 16;
    const std::uint32_t run = i % kChunkBins / kRun * kTileChunks + i / kChunkBins % kTileChunks;
    return data[i / kTile * kTile + run * kRun + i % kRun];
  }
};

/// For each context, pStateIdx times 2, plus valMPS.
struct alignas(16) ContextStates {
  std::uint8_t states[kMaxContexts];
};

/// Where the coder is, between two bins.
struct Interval {
  std::uint32_t range = 510;
  std::uint32_t shifts = 0;  ///< how far the coder has moved into the code's first word
};

FRAMEPIPE_INLINE int next_state(int state, int value) {
  static constexpr std::uint8_t kAfterLps[64] = {
      // Table 9-45
      0,  0,  1,  2,  2,  4,  4,  5,  6,  7,  8,  9,  9,  11, 11, 12, 13, 13, 15, 15, 16, 16,
      18, 18, 19, 19, 21, 21, 22, 22, 23, 24, 24, 25, 26, 26, 27, 27, 28, 29, 29, 30, 30, 30,
      31, 32, 32, 33, 33, 33, 34, 34, 35, 35, 35, 36, 36, 36, 37, 37, 37, 38, 38, 63};
  if (value == (state & 1)) return state < 124 ? state + 2 : state;
  return state < 2 ? state ^ 1 : 2 * kAfterLps[state >> 1] + (state & 1);
}

/// The four values of rangeTabLPS (Table 9-44) for a pStateIdx, the first in the lowest byte.
FRAMEPIPE_INLINE std::uint32_t lps_ranges(int probability) {
  alignas(4) static constexpr std::uint8_t kRanges[64][4] = {
      {128, 176, 208, 240}, {128, 167, 197, 227}, {128, 158, 187, 216}, {123, 150, 178, 205},
      {116, 142, 169, 195}, {111, 135, 160, 185}, {105, 128, 152, 175}, {100, 122, 144, 166},
      {95, 116, 137, 158},  {90, 110, 130, 150},  {85, 104, 123, 142},  {81, 99, 117, 135},
      {77, 94, 111, 128},   {73, 89, 105, 122},   {69, 85, 100, 116},   {66, 80, 95, 110},
      {62, 76, 90, 104},    {59, 72, 86, 99},     {56, 69, 81, 94},     {53, 65, 77, 89},
      {51, 62, 73, 85},     {48, 59, 69, 80},     {46, 56, 66, 76},     {43, 53, 63, 72},
      {41, 50, 59, 69},     {39, 48, 56, 65},     {37, 45, 54, 62},     {35, 43, 51, 59},
      {33, 41, 48, 56},     {32, 39, 46, 53},     {30, 37, 43, 50},     {29, 35, 41, 48},
      {27, 33, 39, 45},     {26, 31, 37, 43},     {24, 30, 35, 41},     {23, 28, 33, 39},
      {22, 27, 32, 37},     {21, 26, 30, 35},     {20, 24, 29, 33},     {19, 23, 27, 31},
      {18, 22, 26, 30},     {17, 21, 25, 28},     {16, 20, 23, 27},     {15, 19, 22, 25},
      {14, 18, 21, 24},     {14, 17, 20, 23},     {13, 16, 19, 22},     {12, 15, 18, 21},
      {12, 14, 17, 20},     {11, 14, 16, 19},     {11, 13, 15, 18},     {10, 12, 15, 17},
      {10, 12, 14, 16},     {9, 11, 13, 15},      {9, 11, 12, 14},      {8, 10, 12, 14},
      {8, 9, 11, 13},       {7, 9, 11, 12},       {7, 9, 10, 12},       {7, 8, 10, 11},
      {6, 8, 9, 11},        {6, 7, 9, 10},        {6, 7, 8, 9},         {2, 2, 2, 2}};
  return load_aligned<std::uint32_t>(kRanges[probability]);
}

/// A bin with its context's state in place of its context: pStateIdx times 2, plus 1 for an LPS. A
/// bypass bin is kBypassStep plus its value.
using Step = std::uint8_t;
inline constexpr int kBypassStep = 128;

FRAMEPIPE_INLINE bool is_lps(Step step) { return (step & (kBypassStep | 1)) == 1; }

/// Which column of rangeTabLPS a range picks.
FRAMEPIPE_INLINE int quarter_of(int range) { return range >> 6 & 3; }

/// What one bin does: `low` grows by `gain`, in units of half its last bit, and then moves up by
/// `shift` bits.
struct Narrowing {
  int range;
  int gain;
  int shift;
};

FRAMEPIPE_INLINE Narrowing narrow(int range, Step step) {
  if (step >= kBypassStep) return {range, (step & 1) * range, 1};
  const int lps = static_cast<int>(lps_ranges(step >> 1) >> (8 * quarter_of(range)) & 255);
  const int kept = (step & 1) != 0 ? lps : range - lps;
  const int shift = 8 - floor_log2(kept);
  return {kept << shift, (step & 1) * 2 * (range - lps), shift};
}

/// The bins after the first LPS of one chunk, up to and with the first LPS of a later one. It is
/// empty if its chunk has no LPS. The arrays go by the quarter of the range before that first LPS.
struct Piece {
  std::uint32_t begin;
  std::uint32_t end;
  std::uint32_t shifts[4];
  std::uint8_t exit_quarters[4];
  std::uint32_t entry_quarter;
};

/// What a part leaves to those after it.
struct PartExit {
  ContextStates contexts;
  ContextStates forked;
  Interval interval;
};

/// One context's bins before a part's fork.
struct Head {
  std::uint32_t end;   ///< in the window's `sorted`
  std::uint32_t exit;  ///< the state after them, if that is the same from every start
};

/// As much of one stream as is in a window.
struct CabacPart {
  std::uint32_t first;  ///< of the stream's bins
  std::uint32_t count;
  std::uint32_t fork;  ///< how many of them give the next stream its contexts; 0 if it is not here
  int first_chunk;     ///< of the window's
  Chunked<Bin> bins;
  Interval entry;
  const ContextStates* entry_contexts;  ///< null if they are those of the fork in the part before
  Head* heads;                          ///< for each context
  /// For each context, and in it for each chunk: a count of bins, and then their place in the
  /// window's `sorted`.
  std::uint32_t* places;
  Chunked<Step> steps;
  Piece* pieces;
  std::uint32_t* positions;  ///< for each piece its shifts, and then all before it in the window
  /// Words of 32 bits, the most significant first, each with the carries that it has yet to pass
  /// on.
  std::uint64_t* code;
  PartExit* exit;
  std::uint64_t* code_on_host;
  PartExit* exit_on_host;

  FRAMEPIPE_HD int chunks() const {
    return static_cast<int>((count + kChunkBins - 1) / kChunkBins);
  }
  FRAMEPIPE_HD std::uint32_t chunk_end(int chunk) const {
    return std::min<std::uint32_t>((chunk + 1) * kChunkBins, count);
  }

  /// One more context, with no bins, gives the last real one a slot for its final state.
  FRAMEPIPE_HD int place_count() const { return kMaxContexts * chunks() + 1; }

  /// The code reaches a little past the last shift.
  FRAMEPIPE_HD static std::uint32_t code_words(std::uint32_t shifts) { return shifts / 32 + 2; }

  FRAMEPIPE_INLINE void load_places(int chunk, std::uint32_t (&cursors)[kMaxContexts]) const {
    for (int context = 0; context < kMaxContexts; ++context)
      cursors[context] = places[context * chunks() + chunk] + (chunk == 0 ? 1 : 0);
  }

  /// The range with which `piece` starts, had the one before it ended in `quarter`.
  FRAMEPIPE_INLINE int entry_range(const Piece& piece, int quarter) const {
    if (piece.begin == 0) return static_cast<int>(entry.range);
    return narrow(256 + 64 * quarter, steps[piece.begin - 1]).range;
  }
};

/// The bins that are coded at once. A thread's chunk takes as long in a small stream as in a large
/// one, so many streams share each launch.
struct CabacWindow {
  /// In `sorted`, this bit marks the slot before a context's bins, which has its starting state.
  static constexpr int kStartMark = 128;
  static constexpr int kUnknownState = 255;

  const CabacPart* parts;  ///< one for each stream, from `first_stream` on
  int part_count;
  int first_stream;
  /// The bins' values by part and context, and then the state that each bin meets.
  Chunked<std::uint8_t> sorted;
  std::uint8_t* run_exits;  ///< the state after each chunk of `sorted`
  int most_runs;

  FRAMEPIPE_HD std::uint32_t sorted_count() const {
    const CabacPart& last = parts[part_count - 1];
    return last.places[last.place_count() - 1] + 1;
  }

  FRAMEPIPE_INLINE static int follow(int state, int slot) {
    return slot >= kStartMark ? slot - kStartMark : next_state(state, slot);
  }

  /// The state to which some of `sorted` takes every state, or kUnknownState.
  FRAMEPIPE_INLINE int bracket(std::uint32_t begin, std::uint32_t end) const {
    int surest_of_0 = 124;
    int surest_of_1 = 125;
    for (std::uint32_t i = begin; i < end; ++i) {
      const int slot = sorted[i];
      surest_of_0 = follow(surest_of_0, slot);
      surest_of_1 = follow(surest_of_1, slot);
    }
    return surest_of_0 == surest_of_1 ? surest_of_0 : kUnknownState;
  }
};

/// Runs `Kernel` for each chunk of each part. The grid is the window's chunks.
template <typename Kernel>
struct EachChunk : CabacWindow {
  FRAMEPIPE_HD void operator()(int chunk, int, int) const {
    int index = 0;
    for (int step = 1 << floor_log2(part_count); step > 0; step /= 2) {
      if (index + step < part_count && parts[index + step].first_chunk <= chunk) index += step;
    }
    // A copy stays in registers, where the stores of bytes cannot seem to change it.
    const CabacPart part = parts[index];
    Kernel::run(*this, part, chunk - part.first_chunk);
  }
};

struct CountContexts {
  FRAMEPIPE_INLINE static void run(const CabacWindow&, const CabacPart& part, int chunk) {
    std::uint16_t counts[kBypassContext + 1] = {};
    for (std::uint32_t i = chunk * kChunkBins; i < part.chunk_end(chunk); ++i)
      ++counts[part.bins[i] >> 1];
    for (int context = 0; context < kMaxContexts; ++context)
      part.places[context * part.chunks() + chunk] = counts[context] + (chunk == 0 ? 1 : 0);
    if (chunk == 0) part.places[part.place_count() - 1] = 1;
  }
};

struct SortByContext {
  FRAMEPIPE_INLINE static void run(const CabacWindow& window, const CabacPart& part, int chunk) {
    std::uint32_t cursors[kMaxContexts];
    part.load_places(chunk, cursors);
    if (chunk == 0) window.sorted[part.places[part.place_count() - 1]] = CabacWindow::kStartMark;
    for (std::uint32_t i = chunk * kChunkBins; i < part.chunk_end(chunk); ++i) {
      const Bin bin = part.bins[i];
      if (bin >> 1 < kMaxContexts) window.sorted[cursors[bin >> 1]++] = bin & 1;
      if (i + 1 != part.fork) continue;
      for (int context = 0; context < kMaxContexts; ++context)
        part.heads[context].end = cursors[context];
    }
  }
};

/// The grid is the contexts and the parts.
struct BracketHeads : CabacWindow {
  FRAMEPIPE_HD void operator()(int context, int index, int) const {
    const CabacPart& part = parts[index];
    if (part.fork == 0) return;
    Head& head = part.heads[context];
    head.exit = bracket(part.places[context * part.chunks()] + 1, head.end);
  }
};

/// Gives each context of each part its starting state, on the same grid. A part that does not know
/// it is left to the thread of the part before.
struct InheritStates : CabacWindow {
  FRAMEPIPE_HD void operator()(int context, int index, int) const {
    const ContextStates* given = parts[index].entry_contexts;
    int state = given != nullptr ? given->states[context] : parts[index - 1].heads[context].exit;
    if (state == kUnknownState) return;
    do {
      const CabacPart part = parts[index++];
      std::uint32_t slot = part.places[context * part.chunks()];
      sorted[slot] = kStartMark + state;
      if (part.fork == 0) return;
      const Head head = part.heads[context];
      const bool is_known = head.exit != kUnknownState;
      while (!is_known && ++slot < head.end) state = next_state(state, sorted[slot]);
      part.exit->forked.states[context] = is_known ? head.exit : state;
      if (is_known) return;
    } while (index < part_count && parts[index].entry_contexts == nullptr);
  }
};

struct BracketStates : CabacWindow {
  FRAMEPIPE_HD void operator()(int run, int, int) const {
    run_exits[run] =
        bracket(run * kChunkBins, std::min<std::uint32_t>((run + 1) * kChunkBins, sorted_count()));
  }
};

/// A run that does not know its starting state is left to the thread of the run before it.
struct ResolveStates : CabacWindow {
  FRAMEPIPE_HD void operator()(int run, int, int) const {
    int state = run == 0 ? 0 : run_exits[run - 1];
    if (state == kUnknownState) return;
    const std::uint32_t total = sorted_count();
    do {
      const std::uint32_t end = std::min<std::uint32_t>((run + 1) * kChunkBins, total);
      for (std::uint32_t i = run * kChunkBins; i < end; ++i) {
        const int slot = sorted[i];
        sorted[i] = state;
        state = follow(state, slot);
      }
      // NOLINTNEXTLINE(bugprone-inc-dec-in-conditions): && orders the read before the increment.
    } while (run_exits[run] == kUnknownState && ++run < most_runs);
  }
};

struct GatherStates {
  FRAMEPIPE_INLINE static void run(const CabacWindow& window, const CabacPart& part, int chunk) {
    constexpr int kTerminateState = 2 * 63;
    std::uint32_t cursors[kMaxContexts];
    part.load_places(chunk, cursors);
    if (chunk == 0) {
      for (int context = 0; context < kMaxContexts; ++context)
        part.exit->contexts.states[context] =
            window.sorted[part.places[(context + 1) * part.chunks()]];
    }
    for (std::uint32_t i = chunk * kChunkBins; i < part.chunk_end(chunk); ++i) {
      const Bin bin = part.bins[i];
      const int context = bin >> 1;
      const int state = context < kMaxContexts         ? window.sorted[cursors[context]++]
                        : context == kTerminateContext ? kTerminateState
                                                       : kBypassStep;
      part.steps[i] = state ^ (bin & 1);
    }
  }
};

struct TryRanges {
  FRAMEPIPE_INLINE static void run(const CabacWindow&, const CabacPart& part, int chunk) {
    Piece piece{.exit_quarters = {0, 1, 2, 3}};
    if (chunk > 0) {
      std::uint32_t first_lps = chunk * kChunkBins;
      while (first_lps < part.chunk_end(chunk) && !is_lps(part.steps[first_lps])) ++first_lps;
      if (first_lps == part.chunk_end(chunk)) {
        part.pieces[chunk] = piece;
        return;
      }
      piece.begin = first_lps + 1;
    }
    int ranges[4];
    FRAMEPIPE_UNROLL
    for (int quarter = 0; quarter < 4; ++quarter)
      ranges[quarter] = part.entry_range(piece, quarter);
    bool is_last = false;
    for (piece.end = piece.begin; piece.end < part.count && !is_last; ++piece.end) {
      const Step step = part.steps[piece.end];
      is_last = piece.end >= part.chunk_end(chunk) && is_lps(step);
      FRAMEPIPE_UNROLL
      for (int quarter = 0; quarter < 4; ++quarter) {
        if (is_last) piece.exit_quarters[quarter] = quarter_of(ranges[quarter]);
        const Narrowing narrowing = narrow(ranges[quarter], step);
        ranges[quarter] = narrowing.range;
        piece.shifts[quarter] += narrowing.shift;
      }
    }
    part.pieces[chunk] = piece;
  }
};

/// Nearly every piece ends the same way however it starts, so the way back to one is short.
struct ResolveRanges {
  FRAMEPIPE_INLINE static void run(const CabacWindow&, const CabacPart& part, int chunk) {
    const auto forgets_its_start = [](const std::uint8_t* exits) {
      return exits[0] == exits[1] && exits[0] == exits[2] && exits[0] == exits[3];
    };
    int known = std::max(chunk - 1, 0);
    while (known > 0 && !forgets_its_start(part.pieces[known].exit_quarters)) --known;
    int quarter = 0;
    for (; known < chunk; ++known) quarter = part.pieces[known].exit_quarters[quarter];
    part.pieces[chunk].entry_quarter = quarter;
    part.positions[chunk] = part.pieces[chunk].shifts[quarter];
  }
};

struct AddUpCode {
  /// Where the unit of `Narrowing::gain` lies before any shift, counting from the code's first bit
  /// as 1. `low` has nine bits, and the gain one more.
  static constexpr int kFirstUnit = 10;

  FRAMEPIPE_INLINE static void run(const CabacWindow&, const CabacPart& part, int chunk) {
    const Piece& piece = part.pieces[chunk];
    const std::uint32_t end = piece.end;
    if (piece.begin == end) return;
    int range = part.entry_range(piece, static_cast<int>(piece.entry_quarter));
    std::uint32_t shifts = part.entry.shifts + part.positions[chunk] - part.positions[0];
    // `sum` stands for this word and the next, but for its top bit, which is kept for a carry.
    std::uint32_t word = shifts / 32;
    std::uint64_t sum = 0;
    for (std::uint32_t i = piece.begin; i < end; ++i) {
      const Narrowing narrowing = narrow(range, part.steps[i]);
      range = narrowing.range;
      sum += static_cast<std::uint64_t>(narrowing.gain) << (63 - kFirstUnit - shifts % 32);
      shifts += narrowing.shift;
      if (shifts / 32 != word) {
        atomic_add(part.code[word++], sum >> 31);
        sum = (sum & 0x7fffffff) << 32;
      }
    }
    atomic_add(part.code[word], sum >> 31);
    atomic_add(part.code[word + 1], (sum & 0x7fffffff) << 1);
    if (end == part.count) part.exit->interval = {static_cast<std::uint32_t>(range), shifts};
  }
};

/// Only the device knows how long the code is, so a copy would cost the host one more wait.
struct DownloadCode {
  FRAMEPIPE_INLINE static void run(const CabacWindow&, const CabacPart& part, int chunk) {
    const std::uint32_t words = CabacPart::code_words(part.exit->interval.shifts);
    for (std::uint32_t word = chunk; word < words; word += part.chunks())
      part.code_on_host[word] = part.code[word];
    if (chunk == 0) *part.exit_on_host = *part.exit;
  }
};

}  // namespace framepipe::encode::h26x
