#pragma once

// Prediction from other pictures (8.4.2.2), and the residual of the macroblocks that use it.
//
// A reference's half samples are filtered once, into planes of their own. Every quarter sample is
// then the mean of two stored ones, so a prediction is two loads and no filtering.

#include "encode/h26x/h264/transform.h"

namespace framepipe::encode::h26x::h264 {

/// Fills the planes of half samples. The grid is their blocks of 8x8, out to kSearchMargin.
struct FilterHalfSamples : PictureSet {
  FRAMEPIPE_HD void operator()(int column, int row, int index) const {
    const Reconstruction& picture = pictures[index].output;
    const Samples luma = picture.samples.planes[0];
    const int x = 8 * column - kSearchMargin;
    const auto taps = [](const auto& at) {
      return at(0) + at(5) - 5 * (at(1) + at(4)) + 20 * (at(2) + at(3));
    };
    FRAMEPIPE_NO_UNROLL
    for (int y = 8 * row - kSearchMargin; y < 8 * row - kSearchMargin + 8; ++y) {
      // From 2 columns before the block to 3 after it.
      int samples[6][13];
      FRAMEPIPE_UNROLL
      for (int i = 0; i < 6; ++i) {
        const std::uint8_t* line = luma.at(x, y + i - 2);
        const Row words[3] = {load_aligned<Row>(line - 8), load_aligned<Row>(line),
                              load_aligned<Row>(line + 8)};
        FRAMEPIPE_UNROLL
        for (int j = 0; j < 13; ++j) samples[i][j] = sample_of(words[(j + 6) / 8], (j + 6) % 8);
      }
      int down[13];
      FRAMEPIPE_UNROLL
      for (int j = 0; j < 13; ++j) down[j] = taps([&](int i) { return samples[i][j]; });

      std::uint8_t* target = luma.at(x, y);
      store_aligned(
          target + picture.half_stride, make_row([&](int j) {
            return clip_sample((taps([&](int i) { return samples[2][j + i]; }) + 16) >> 5);
          }));
      store_aligned(target + 2 * picture.half_stride,
                    make_row([&](int j) { return clip_sample((down[j + 2] + 16) >> 5); }));
      store_aligned(target + 3 * picture.half_stride, make_row([&](int j) {
                      return clip_sample((taps([&](int i) { return down[j + i]; }) + 512) >> 10);
                    }));
    }
  }
};

/// Writes a macroblock's prediction in one chroma plane to the picture's output.
FRAMEPIPE_INLINE void predict_chroma(const PictureSet& set, const PictureView& picture, int x,
                                     int y, int plane) {
  FRAMEPIPE_NO_UNROLL
  for (int quadrant = 0; quadrant < 4; ++quadrant) {
    const Motion motion = picture.output.motion[4 * set.address(x, y) + quadrant];
    const int left = 8 * x + quadrant % 2 * 4;
    const int top = 8 * y + quadrant / 2 * 4;
    Row rows[4] = {};
    FRAMEPIPE_UNROLL
    for (int list = 0; list < 2; ++list) {
      if (!motion.uses(list)) continue;
      const Vector vector = motion.vectors[list];
      const Samples corner = picture.references[list].samples.planes[plane].from(
          clamp(left + (vector.x >> 3), -8, 8 * set.columns),
          clamp(top + (vector.y >> 3), -8, 8 * set.rows));
      FRAMEPIPE_UNROLL
      for (int i = 0; i < 4; ++i) {
        const Row row = bilinear_row(corner, i, vector.x & 7, vector.y & 7);
        rows[i] = list == 1 && motion.uses(0) ? average(rows[i], row) : row;
      }
    }
    FRAMEPIPE_UNROLL
    for (int i = 0; i < 4; ++i) {
      store_aligned(picture.output.samples.planes[plane].at(left, top + i),
                    static_cast<std::uint32_t>(rows[i]));
    }
  }
}

/// Any residual brings a quantizer and a pattern to code, and takes away the chance to skip.
FRAMEPIPE_INLINE int residual_overhead(const PictureView& picture, Shape shape) {
  return (shape == Shape::kDerived ? 12 : 5) * picture.bit_cost;
}

/// Quantizes and reconstructs the inter macroblocks, a thread for each. Their motion is settled,
/// and that is all that they take from their neighbours.
struct CodeInter : PictureSet {
  FRAMEPIPE_HD void operator()(int x, int y, int index) const {
    const PictureView& picture = pictures[index];
    const int at = address(x, y);
    Macroblock& macroblock = picture.macroblocks[at];
    if (macroblock.shape == Shape::kIntra) return;

    FRAMEPIPE_NO_UNROLL
    for (int i = 0; i < 4; ++i) {
      store_aligned_block(
          picture.output.samples.planes[0], 16 * x + i % 2 * 8, 16 * y + i / 2 * 8,
          predict_motion(*this, picture, x, y, i, picture.output.motion[4 * at + i]));
    }
    FRAMEPIPE_NO_UNROLL
    for (int plane = 1; plane < 3; ++plane) predict_chroma(*this, picture, x, y, plane);

    int coded[6];
    Residual total{};
    int qp = macroblock.qp;
    for (;; qp += 2) {
      total = quantize_all(picture, x, y, qp, coded);
      if (total.bits <= kMostResidualBits) break;
    }
    macroblock.qp = qp;

    const bool is_worthwhile = total.gain > residual_overhead(picture, macroblock.shape);
    FRAMEPIPE_NO_UNROLL
    for (int i = 0; i < 6; ++i) {
      const bool is_kept = is_worthwhile && coded[i] != 0 && reconstruct(picture, x, y, i, qp);
      (i < 4 ? macroblock.luma_ends[i] : macroblock.chroma_coded[i - 4]) = is_kept ? coded[i] : 0;
    }
    picture.coded_qps[at] = macroblock.has_residual() ? qp : PictureView::kNoQp;
  }

  FRAMEPIPE_INLINE Residual quantize_all(const PictureView& picture, int x, int y, int qp,
                                         int (&coded)[6]) const {
    Residual total{};
    FRAMEPIPE_NO_UNROLL
    for (int i = 0; i < 6; ++i) {
      const Block source = load_aligned_block(block_of(picture.source, x, y, i), 0, 0);
      const Block prediction = load_aligned_block(block_of(picture.output.samples, x, y, i), 0, 0);
      Levels levels;
      const Residual residual =
          i < 4 ? quantize_luma(source, prediction, qp, picture.bit_cost, levels)
                : quantize_chroma(source, prediction, chroma_qp(qp), picture.bit_cost, levels);
      if (residual.coded != 0) picture.levels[6 * address(x, y) + i] = levels;
      coded[i] = residual.coded;
      total.gain += residual.gain;
      total.bits += residual.bits;
    }
    return total;
  }

  FRAMEPIPE_INLINE bool reconstruct(const PictureView& picture, int x, int y, int i, int qp) const {
    const Samples target = block_of(picture.output.samples, x, y, i);
    const Levels levels = picture.levels[6 * address(x, y) + i];
    Block block = load_aligned_block(target, 0, 0);
    if (!(i < 4 ? reconstruct_luma(levels, qp, block)
                : reconstruct_chroma(levels, chroma_qp(qp), block)))
      return false;
    store_aligned_block(target, 0, 0, block);
    return true;
  }
};

}  // namespace framepipe::encode::h26x::h264
