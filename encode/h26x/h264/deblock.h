#pragma once

// The deblocking filter (8.7), with no wavefront.
//
// Luma has edges only every 8 samples, and a filter reaches 4 to each side. So a tile of 8x8 that
// is centred where four quadrants meet holds all that its four half-edges read and write, and the
// tiles are independent. The standard's order of macroblocks matters only inside a tile. Chroma is
// the same at half the size.

#include "encode/h26x/h264/transform.h"

namespace framepipe::encode::h26x::h264 {

/// The thresholds of one edge (8.7.2.2).
struct Edge {
  int strength;
  int alpha;
  int beta;
  int tc0;

  FRAMEPIPE_INLINE Edge(int bs, int qp) : strength(bs) {
    // Tables 8-16 and 8-17, from an index of 16: alpha, beta, and tC0 for each bS.
    static constexpr std::uint8_t kTable[36][5] = {
        {4, 2, 0, 0, 0},      {4, 2, 0, 0, 1},       {5, 2, 0, 0, 1},       {6, 3, 0, 0, 1},
        {7, 3, 0, 0, 1},      {8, 3, 0, 1, 1},       {9, 3, 0, 1, 1},       {10, 4, 1, 1, 1},
        {12, 4, 1, 1, 1},     {13, 4, 1, 1, 1},      {15, 6, 1, 1, 1},      {17, 6, 1, 1, 2},
        {20, 7, 1, 1, 2},     {22, 7, 1, 1, 2},      {25, 8, 1, 1, 2},      {28, 8, 1, 2, 3},
        {32, 9, 1, 2, 3},     {36, 9, 2, 2, 3},      {40, 10, 2, 2, 4},     {45, 10, 2, 3, 4},
        {50, 11, 2, 3, 4},    {56, 11, 3, 3, 5},     {63, 12, 3, 4, 6},     {71, 12, 3, 4, 6},
        {80, 13, 4, 5, 7},    {90, 13, 4, 5, 8},     {101, 14, 4, 6, 9},    {113, 14, 5, 7, 10},
        {127, 15, 6, 8, 11},  {144, 15, 6, 8, 13},   {162, 16, 7, 10, 14},  {182, 16, 8, 11, 16},
        {203, 17, 9, 12, 18}, {226, 17, 10, 13, 20}, {255, 18, 11, 15, 23}, {255, 18, 13, 17, 25}};
    const std::uint8_t* row = kTable[std::max(qp - 16, 0)];
    if (qp < 16) strength = 0;
    alpha = row[0];
    beta = row[1];
    tc0 = row[1 + clamp(bs, 1, 3)];
  }

  /// Filters one line across the edge. `q` is the first sample after it, and the rest are `kStride`
  /// apart.
  template <bool kIsLuma, int kStride>
  FRAMEPIPE_INLINE void filter(int* q) const {
    const int p0 = q[-kStride];
    const int p1 = q[-2 * kStride];
    const int q0 = q[0];
    const int q1 = q[kStride];
    if (magnitude(p0 - q0) >= alpha || magnitude(p1 - p0) >= beta || magnitude(q1 - q0) >= beta)
      return;
    const int tc = !kIsLuma ? tc0 + 1
                            : tc0 + smooth_side<kIsLuma, -kStride>(q - kStride, p0, q0, q1) +
                                  smooth_side<kIsLuma, kStride>(q, q0, p0, p1);
    if (strength == 4) {
      if constexpr (!kIsLuma) {
        q[-kStride] = (2 * p1 + p0 + q1 + 2) >> 2;
        q[0] = (2 * q1 + q0 + p1 + 2) >> 2;
      }
      return;
    }
    const int delta = clamp((4 * (q0 - p0) + p1 - q1 + 4) >> 3, -tc, tc);
    q[-kStride] = clip_sample(p0 + delta);
    q[0] = clip_sample(q0 - delta);
  }

  /// All that luma's filters do on one side alone. `p` runs away from the edge, and `q0` and `q1`
  /// are the other side's. Returns 1 if the side is flat.
  template <bool kIsLuma, int kStride>
  FRAMEPIPE_INLINE int smooth_side(int* p, int p0, int q0, int q1) const {
    if constexpr (!kIsLuma) return 0;
    const int p1 = p[kStride];
    const int p2 = p[2 * kStride];
    const bool is_flat = magnitude(p2 - p0) < beta;
    if (strength < 4) {
      if (is_flat) p[kStride] = p1 + clamp((p2 + ((p0 + q0 + 1) >> 1) - 2 * p1) >> 1, -tc0, tc0);
    } else if (is_flat && magnitude(p0 - q0) < (alpha >> 2) + 2) {
      p[0] = (p2 + 2 * (p1 + p0 + q0) + q1 + 4) >> 3;
      p[kStride] = (p2 + p1 + p0 + q0 + 2) >> 2;
      p[2 * kStride] = (2 * p[3 * kStride] + 3 * p2 + p1 + p0 + q0 + 4) >> 3;
    } else {
      p[0] = (2 * p1 + p0 + q1 + 2) >> 2;
    }
    return is_flat ? 1 : 0;
  }
};

/// The grid is the corners of quadrants, those on the picture's border too.
struct Deblock : PictureSet {
  struct Quadrant {
    Motion motion;  ///< outside, if it is
    int qp;
    bool is_coded;
  };

  /// The half-edges of a tile, by the two quadrants that each parts.
  enum HalfEdge { kUpper, kLower, kLeft, kRight };

  struct Tile {
    int strengths[4];
    Quadrant quadrants[4];
    bool starts_column;  ///< of macroblocks
    bool starts_row;
  };

  FRAMEPIPE_INLINE static int first_of(int edge) {
    return edge == kLower ? 2 : edge == kRight ? 1 : 0;
  }
  FRAMEPIPE_INLINE static int second_of(int edge) {
    return first_of(edge) + (edge < kLeft ? 1 : 2);
  }

  FRAMEPIPE_HD void operator()(int x, int y, int index) const {
    const PictureView& picture = pictures[index];
    Tile tile{.starts_column = x % 2 == 0, .starts_row = y % 2 == 0};
    FRAMEPIPE_UNROLL
    for (int i = 0; i < 4; ++i)
      tile.quadrants[i] = quadrant_at(picture, x - 1 + i % 2, y - 1 + i / 2);
    int any = 0;
    FRAMEPIPE_UNROLL
    for (int edge = 0; edge < 4; ++edge) {
      tile.strengths[edge] =
          strength(tile.quadrants[first_of(edge)], tile.quadrants[second_of(edge)],
                   edge < kLeft ? tile.starts_column : tile.starts_row);
      any |= tile.strengths[edge];
    }
    if (any == 0) return;
    filter_tile<std::uint32_t>(tile, picture.output.samples.planes[0], x, y);
    FRAMEPIPE_NO_UNROLL
    for (int plane = 1; plane < 3; ++plane)
      filter_tile<std::uint16_t>(tile, picture.output.samples.planes[plane], x, y);
  }

  FRAMEPIPE_INLINE Quadrant quadrant_at(const PictureView& picture, int x, int y) const {
    if (x < 0 || y < 0 || x >= 2 * columns || y >= 2 * rows)
      return {Motion::marked(Motion::kOutside)};
    const int at = address(x / 2, y / 2);
    const int quadrant = x % 2 + y % 2 * 2;
    return {picture.output.motion[4 * at + quadrant], picture.effective_qps[at],
            picture.macroblocks[at].luma_ends[quadrant] != 0};
  }

  /// bS (8.7.2.1).
  FRAMEPIPE_INLINE static int strength(const Quadrant& p, const Quadrant& q,
                                       bool parts_macroblocks) {
    if (p.motion.is_outside() || q.motion.is_outside()) return 0;
    if (p.motion.is_intra() || q.motion.is_intra()) return parts_macroblocks ? 4 : 3;
    if (p.is_coded || q.is_coded) return 2;
    return p.motion.is_far_from(q.motion) ? 1 : 0;
  }

  /// `Word` holds half a row of the tile.
  template <typename Word>
  FRAMEPIPE_INLINE static void filter_tile(const Tile& tile, Samples plane, int x, int y) {
    constexpr int kHalf = sizeof(Word);
    constexpr int kSide = 2 * kHalf;
    const auto word_at = [&](int i) {
      return plane.at(kSide * x - kHalf + i % 2 * kHalf, kSide * y - kHalf + i / 2);
    };
    int samples[kSide * kSide];
    FRAMEPIPE_UNROLL
    for (int i = 0; i < 2 * kSide; ++i) {
      const Word word = load_aligned<Word>(word_at(i));
      FRAMEPIPE_UNROLL
      for (int k = 0; k < kHalf; ++k) samples[kHalf * i + k] = sample_of(word, k);
    }
    // A macroblock filters its vertical edges and then its horizontal ones, and macroblocks go row
    // by row. So the left half-edge comes early if it is an earlier macroblock's.
    if (tile.starts_column && !tile.starts_row) filter_edge<kHalf, kLeft>(tile, samples);
    filter_edge<kHalf, kUpper>(tile, samples);
    if (tile.starts_column && tile.starts_row) filter_edge<kHalf, kLeft>(tile, samples);
    filter_edge<kHalf, kLower>(tile, samples);
    if (!tile.starts_column) filter_edge<kHalf, kLeft>(tile, samples);
    filter_edge<kHalf, kRight>(tile, samples);
    FRAMEPIPE_UNROLL
    for (int i = 0; i < 2 * kSide; ++i) {
      Word word = 0;
      FRAMEPIPE_UNROLL
      for (int k = 0; k < kHalf; ++k) word |= static_cast<Word>(samples[kHalf * i + k]) << (8 * k);
      store_aligned(word_at(i), word);
    }
  }

  template <int kHalf, HalfEdge kEdge>
  FRAMEPIPE_INLINE static void filter_edge(const Tile& tile, int* samples) {
    constexpr bool kIsLuma = kHalf == 4;
    constexpr int kSide = 2 * kHalf;
    const auto qp_of = [&](int i) {
      return kIsLuma ? tile.quadrants[i].qp : chroma_qp(tile.quadrants[i].qp);
    };
    const Edge edge(tile.strengths[kEdge],
                    (qp_of(first_of(kEdge)) + qp_of(second_of(kEdge)) + 1) >> 1);
    if (edge.strength == 0) return;
    FRAMEPIPE_UNROLL
    for (int i = 0; i < kHalf; ++i) {
      const int line = i + kEdge % 2 * kHalf;
      if constexpr (kEdge < kLeft) {
        edge.filter<kIsLuma, 1>(samples + line * kSide + kHalf);
      } else {
        edge.filter<kIsLuma, kSide>(samples + kHalf * kSide + line);
      }
    }
  }
};

}  // namespace framepipe::encode::h26x::h264
