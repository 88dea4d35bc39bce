#pragma once

// Prediction from other pictures (8.5.3.3).
//
// The filters are too long to run for every vector that is tried. So a reference's luma is filtered
// once at every phase, into planes of 8 bits, and a trial is one load. Only the motion that is
// chosen is predicted exactly.

#include <cstdint>

#include "encode/h26x/hevc/coding_tree.h"

namespace framepipe::encode::h26x::hevc {

/// With 8 taps it is luma's, and a phase is a quarter. With 4 it is chroma's, and one is an eighth.
template <int kTaps>
struct Filter {
  static constexpr int kBefore = kTaps / 2 - 1;

  int taps[kTaps];

  FRAMEPIPE_INLINE explicit Filter(int phase) {
    static constexpr std::int8_t kLuma[4][8] = {{0, 0, 0, 64, 0, 0, 0, 0},
                                                {-1, 4, -10, 58, 17, -5, 1, 0},
                                                {-1, 4, -11, 40, 40, -11, 4, -1},
                                                {0, 1, -5, 17, 58, -10, 4, -1}};
    static constexpr std::int8_t kChroma[8][4] = {
        {0, 64, 0, 0},    {-2, 58, 10, -2}, {-4, 54, 16, -2}, {-6, 46, 28, -4},
        {-4, 36, 36, -4}, {-4, 28, 46, -6}, {-2, 16, 54, -4}, {-2, 10, 58, -2}};
    FRAMEPIPE_UNROLL
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): these are numbers, not characters.
    for (int i = 0; i < kTaps; ++i) taps[i] = kTaps == 8 ? kLuma[phase][i] : kChroma[phase][i % 4];
  }

  template <typename At>
  FRAMEPIPE_INLINE int apply(const At& at) const {
    int sum = 0;
    FRAMEPIPE_UNROLL
    for (int i = 0; i < kTaps; ++i) sum += taps[i] * at(i);
    return sum;
  }

  /// The first pass, for eight samples of a row. They come out with 14 bits.
  FRAMEPIPE_INLINE void across(const std::uint16_t* first, int depth, int (&filtered)[8]) const {
    int samples[8 + kTaps];
    FRAMEPIPE_UNROLL
    for (int word = 0; word < 2 + kTaps / 4; ++word) {
      const Row row = load_row(reinterpret_cast<const std::uint8_t*>(first - kBefore), 8 * word);
      FRAMEPIPE_UNROLL
      for (int i = 0; i < 4; ++i) samples[4 * word + i] = wide_sample_of(row, i);
    }
    FRAMEPIPE_UNROLL
    for (int x = 0; x < 8; ++x)
      filtered[x] = apply([&](int i) { return samples[x + i]; }) >> (depth - 8);
  }
};

/// Fills a reference's phases. The grid is their blocks of 8x16 out to kSearchMargin, and its depth
/// four phases across for each picture.
struct FilterPhases : PictureSet {
  FRAMEPIPE_HD void operator()(int column, int row, int index) const {
    const Reconstruction& picture = pictures[index / 4].output;
    const int x = 8 * column - kSearchMargin;
    const int top = 16 * row - kSearchMargin;
    const Filter<8> filter(index % 4);
    const int rounding = 1 << (19 - depth);
    int window[8][8] = {};
    FRAMEPIPE_NO_UNROLL
    for (int y = top - 7; y < top + 16; ++y) {
      FRAMEPIPE_UNROLL
      for (int i = 0; i < 56; ++i) window[i / 8][i % 8] = window[i / 8 + 1][i % 8];
      filter.across(picture.samples.planes[0].at(x, y + 4), depth, window[7]);
      if (y < top) continue;
      FRAMEPIPE_UNROLL
      for (int phase = 0; phase < 4; ++phase) {
        const Filter<8> down(phase);
        int samples[8];
        FRAMEPIPE_UNROLL
        for (int i = 0; i < 8; ++i)
          samples[i] =
              clip_sample((down.apply([&](int k) { return window[k][i]; }) + rounding) >> 12);
        store_aligned(picture.phases.at(x, y) + (4 * phase + index % 4) * picture.phase_stride,
                      make_row([&](int i) { return samples[i]; }));
      }
    }
  }
};

/// A tree's samples, in a team's shared memory.
struct TreeSamples {
  alignas(8) std::int16_t values[32 * 48];

  FRAMEPIPE_HD std::int16_t* at(int plane, int x, int y) {
    return values + (plane == 0 ? 32 * y + x : 32 * (32 + y) + 16 * (plane - 1) + x);
  }
};

/// Predicts a tree's inter cells with a team: luma if `kTaps` is 8, and chroma if it is 4.
template <int kTaps>
struct TreePredictor {
  static constexpr int kSide = 2 * kTaps;  ///< of a piece, which is one plane of one cell
  static constexpr int kPieces = 64 / kSide;
  static constexpr int kRows = kSide + kTaps - 1;
  static constexpr int kPhaseBits = kTaps == 8 ? 2 : 3;

  const PictureSet& set;
  const PictureView& picture;
  int x;
  int y;
  const Motion* motion;    ///< for each cell
  std::int16_t* filtered;  ///< room for each piece's rows, after the first pass
  TreeSamples& samples;

  FRAMEPIPE_INLINE void predict(const Team& team, int list) const {
    team.each(kRows * 8, [&](int i) { filter_across(list, i); });
    team.each(64, [&](int i) { filter_down(list, i / kSide, i % kSide); });
  }

  FRAMEPIPE_INLINE static int plane_of(int piece) { return kTaps == 8 ? 0 : 1 + piece / 4; }

  FRAMEPIPE_INLINE void filter_across(int list, int i) const {
    const int piece = 8 * i / (kRows * kSide);
    const int cell = piece % 4;
    if (!motion[cell].uses(list)) return;
    const Vector vector = motion[cell].in(list);
    // A piece that is further outside has the same samples as one that is this far.
    const auto start = [](int cell_place, int offset, int cells) {
      return clamp(kSide * cell_place + (offset >> kPhaseBits), -kSide - kTaps / 2,
                   kSide * cells + kTaps / 2);
    };
    const int left = start(2 * x + cell % 2, vector.x, set.columns) + 8 * i % kSide;
    const int top = start(2 * y + cell / 2, vector.y, set.rows) - Filter<kTaps>::kBefore;
    const WideSamples plane = picture.references[list].samples.planes[plane_of(piece)];
    int row[8];
    Filter<kTaps>(vector.x & ((1 << kPhaseBits) - 1))
        .across(plane.at(left, top + 8 * i / kSide % kRows), set.depth, row);
    store_aligned(filtered + 8 * i, make_wide_row([&](int k) { return row[k]; }));
    store_aligned(filtered + 8 * i + 4, make_wide_row([&](int k) { return row[4 + k]; }));
  }

  FRAMEPIPE_INLINE void filter_down(int list, int piece, int column) const {
    // The first of two predictions waits in `samples`, where it fits only with this taken off.
    constexpr int kOffset = 1 << 13;
    const int cell = piece % 4;
    if (!motion[cell].uses(list)) return;
    const bool has_both = motion[cell].lists() == 3;
    const Filter<kTaps> filter(motion[cell].in(list).y & ((1 << kPhaseBits) - 1));
    const int shift = 15 - set.depth;
    int values[kRows];
    FRAMEPIPE_UNROLL
    for (int i = 0; i < kRows; ++i) values[i] = filtered[(piece * kRows + i) * kSide + column];
    FRAMEPIPE_UNROLL
    for (int row = 0; row < kSide; ++row) {
      const int value = filter.apply([&](int i) { return values[row + i]; }) >> 6;
      std::int16_t& sample =
          *samples.at(plane_of(piece), cell % 2 * kSide + column, cell / 2 * kSide + row);
      const int other = has_both ? sample + kOffset : value;
      sample = has_both && list == 0 ? value - kOffset
                                     : set.clip((value + other + (1 << (shift - 1))) >> shift);
    }
  }
};

}  // namespace framepipe::encode::h26x::hevc
