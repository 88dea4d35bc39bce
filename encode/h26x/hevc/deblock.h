#pragma once

// The deblocking filter (8.7.2).
//
// Luma has edges only every 8 samples, and a filter reads 4 to each side. So a tile of 8x8 that is
// centred where four blocks meet holds all that its four half-edges read and write, and the tiles
// are independent. Chroma is the same at half the size.

#include <cstdint>

#include "encode/h26x/hevc/transform.h"

namespace framepipe::encode::h26x::hevc {

/// Half an edge between two blocks.
class Edge {
 public:
  /// `qp` is the mean of the blocks'.
  FRAMEPIPE_INLINE Edge(const PictureSet& set, int strength, int qp) : set_(set) {
    // Table 8-12, whose beta is two straight lines.
    static constexpr std::uint8_t kTcFrom18[36] = {1, 1, 1, 1,  1,  1,  1,  1,  1,  2,  2,  2,
                                                   2, 3, 3, 3,  3,  4,  4,  4,  5,  5,  6,  6,
                                                   7, 8, 9, 10, 11, 13, 14, 16, 18, 20, 22, 24};
    const int index = qp + 2 * (strength - 1) - 18;
    beta_ = (qp < 16 ? 0 : qp < 29 ? qp - 10 : 2 * qp - 38) << (set.depth - 8);
    tc_ = (index < 0 ? 0 : kTcFrom18[index]) << (set.depth - 8);
  }

  /// `q` is the first sample after the edge in the first of four lines, which are `kNext` apart.
  /// A line's samples are `kStride` apart.
  template <int kStride, int kNext>
  FRAMEPIPE_INLINE void filter_luma(int* q) const {
    int* p = q - kStride;
    const int p_bends[2] = {bend<-kStride>(p), bend<-kStride>(p + 3 * kNext)};
    const int q_bends[2] = {bend<kStride>(q), bend<kStride>(q + 3 * kNext)};
    if (p_bends[0] + p_bends[1] + q_bends[0] + q_bends[1] >= beta_) return;
    const bool is_strong = is_flat<kStride>(q, p_bends[0] + q_bends[0]) &&
                           is_flat<kStride>(q + 3 * kNext, p_bends[1] + q_bends[1]);
    const int side_limit = (beta_ + (beta_ >> 1)) >> 3;
    FRAMEPIPE_UNROLL
    for (int line = 0; line < 4; ++line, p += kNext, q += kNext) {
      const int p0 = p[0];
      const int p1 = p[-kStride];
      const int q0 = q[0];
      const int q1 = q[kStride];
      if (is_strong) {
        smooth_side<-kStride>(p, q0, q1);
        smooth_side<kStride>(q, p0, p1);
        continue;
      }
      const int step = (9 * (q0 - p0) - 3 * (q1 - p1) + 8) >> 4;
      if (magnitude(step) >= 10 * tc_) continue;
      const int delta = clamp(step, -tc_, tc_);
      move_side<-kStride>(p, delta, p_bends[0] + p_bends[1] < side_limit);
      move_side<kStride>(q, -delta, q_bends[0] + q_bends[1] < side_limit);
    }
  }

  /// The same, for two lines.
  template <int kStride, int kNext>
  FRAMEPIPE_INLINE void filter_chroma(int* q) const {
    FRAMEPIPE_UNROLL
    for (int line = 0; line < 2; ++line, q += kNext) {
      const int delta =
          clamp((4 * (q[0] - q[-kStride]) + q[-2 * kStride] - q[kStride] + 4) >> 3, -tc_, tc_);
      q[-kStride] = set_.clip(q[-kStride] + delta);
      q[0] = set_.clip(q[0] - delta);
    }
  }

 private:
  // In these, `p` runs away from the edge.
  template <int kStride>
  FRAMEPIPE_INLINE static int bend(const int* p) {
    return magnitude(p[0] - 2 * p[kStride] + p[2 * kStride]);
  }

  template <int kStride>
  FRAMEPIPE_INLINE bool is_flat(const int* p, int bends) const {
    return 2 * bends < beta_ >> 2 &&
           magnitude(p[-4 * kStride] - p[-kStride]) + magnitude(p[0] - p[3 * kStride]) < beta_ >>
               3 &&
           magnitude(p[-kStride] - p[0]) < (5 * tc_ + 1) >> 1;
  }

  template <int kStride>
  FRAMEPIPE_INLINE void smooth_side(int* p, int q0, int q1) const {
    const int sum = p[kStride] + p[0] + q0;
    const int p2 = p[2 * kStride];
    const int smoothed[3] = {(p2 + 2 * sum + q1 + 4) >> 3, (p2 + sum + 2) >> 2,
                             (2 * p[3 * kStride] + 3 * p2 + sum + 4) >> 3};
    FRAMEPIPE_UNROLL
    for (int i = 0; i < 3; ++i)
      p[i * kStride] = clamp(smoothed[i], p[i * kStride] - 2 * tc_, p[i * kStride] + 2 * tc_);
  }

  template <int kStride>
  FRAMEPIPE_INLINE void move_side(int* p, int delta, bool moves_second) const {
    const int second = (((p[2 * kStride] + p[0] + 1) >> 1) - p[kStride] + delta) >> 1;
    if (moves_second) p[kStride] = set_.clip(p[kStride] + clamp(second, -(tc_ >> 1), tc_ >> 1));
    p[0] = set_.clip(p[0] + delta);
  }

  const PictureSet& set_;
  int beta_;
  int tc_;
};

/// The grid is the corners of blocks, those on the picture's border too.
struct Deblock : PictureSet {
  struct Side {
    Motion motion;  ///< outside, if it is
    int qp;
    int transform_log2;
    bool is_coded;
  };

  /// Of a tile's half-edges: the upper and the lower, and then the left and the right.
  struct Tile {
    int strengths[4];
    int qps[4];
  };

  FRAMEPIPE_HD void operator()(int x, int y, int index) const {
    const PictureView& picture = pictures[index];
    Side sides[4];
    FRAMEPIPE_UNROLL
    for (int i = 0; i < 4; ++i) sides[i] = side_at(picture, x - 1 + i % 2, y - 1 + i / 2);
    Tile luma;
    Tile chroma;
    FRAMEPIPE_UNROLL
    for (int edge = 0; edge < 4; ++edge) {
      const Side& p = sides[edge < 2 ? 2 * edge : edge - 2];
      const Side& q = sides[edge < 2 ? 2 * edge + 1 : edge];
      const int place = edge < 2 ? x : y;
      luma.strengths[edge] = strength(p, q, place);
      luma.qps[edge] = (p.qp + q.qp + 1) >> 1;
      chroma.strengths[edge] = place % 2 == 0 ? luma.strengths[edge] & 2 : 0;
      chroma.qps[edge] = chroma_qp(luma.qps[edge]);
    }
    filter_tile<Row>(luma, picture.output.samples.planes[0], x, y);
    FRAMEPIPE_NO_UNROLL
    for (int plane = 1; plane < 3; ++plane)
      filter_tile<std::uint32_t>(chroma, picture.output.samples.planes[plane], x, y);
  }

  FRAMEPIPE_INLINE Side side_at(const PictureView& picture, int x, int y) const {
    if (x < 0 || y < 0 || x >= 2 * columns || y >= 2 * rows)
      return {Motion::marked(Motion::kOutside)};
    const CodingTree& tree = picture.trees[tree_address(x / 4, y / 4)];
    const int block = block_at(x, y);
    const int log2 = tree.transform_log2[block / 4];
    return {picture.output.motion[address(x / 2, y / 2)],
            block < tree.first_coded ? tree.predicted_qp : tree.qp, log2,
            tree.groups_in(0, block, log2) != 0};
  }

  /// bS (8.7.2.4). `place` is the edge's, in blocks.
  FRAMEPIPE_INLINE static int strength(const Side& p, const Side& q, int place) {
    if (p.motion.is_outside() || q.motion.is_outside()) return 0;
    if ((8 * place & ((1 << q.transform_log2) - 1)) != 0) return 0;
    if (p.motion.is_intra() || q.motion.is_intra()) return 2;
    return p.is_coded || q.is_coded || p.motion.is_far_from(q.motion) ? 1 : 0;
  }

  /// `Word` holds half a row of the tile.
  template <typename Word>
  FRAMEPIPE_INLINE void filter_tile(const Tile& tile, WideSamples plane, int x, int y) const {
    constexpr int kHalf = sizeof(Word) / 2;
    constexpr int kSide = 2 * kHalf;
    if ((tile.strengths[0] | tile.strengths[1] | tile.strengths[2] | tile.strengths[3]) == 0)
      return;
    const auto word_at = [&](int i) {
      return plane.at(kSide * x - kHalf + i % 2 * kHalf, kSide * y - kHalf + i / 2);
    };
    int samples[kSide * kSide];
    FRAMEPIPE_UNROLL
    for (int i = 0; i < 2 * kSide; ++i) {
      const Word word = load_aligned<Word>(word_at(i));
      FRAMEPIPE_UNROLL
      for (int k = 0; k < kHalf; ++k) samples[kHalf * i + k] = wide_sample_of(word, k);
    }
    filter_edge<1, kSide>(tile, 0, samples + kHalf);
    filter_edge<1, kSide>(tile, 1, samples + kHalf * kSide + kHalf);
    filter_edge<kSide, 1>(tile, 2, samples + kHalf * kSide);
    filter_edge<kSide, 1>(tile, 3, samples + kHalf * kSide + kHalf);
    FRAMEPIPE_UNROLL
    for (int i = 0; i < 2 * kSide; ++i) {
      store_aligned(
          word_at(i),
          static_cast<Word>(make_wide_row([&](int k) { return samples[kHalf * i + k % kHalf]; })));
    }
  }

  template <int kStride, int kNext>
  FRAMEPIPE_INLINE void filter_edge(const Tile& tile, int which, int* q) const {
    if (tile.strengths[which] == 0) return;
    const Edge edge(*this, tile.strengths[which], tile.qps[which]);
    if constexpr (kStride * kNext == 8) {
      edge.filter_luma<kStride, kNext>(q);
    } else {
      edge.filter_chroma<kStride, kNext>(q);
    }
  }
};

}  // namespace framepipe::encode::h26x::hevc
