#pragma once

// The intra macroblocks: where they would pay, and their coding.

#include "encode/h26x/h264/intra_prediction.h"
#include "encode/h26x/h264/transform.h"
#include "encode/h26x/intra_run.h"

namespace framepipe::encode::h26x::h264 {

/// Guesses what each macroblock of a P-frame or B-frame would cost as intra, with the source
/// standing in for its neighbours. So the choice need not wait for their reconstruction.
struct EstimateIntra : PictureSet {
  static constexpr int kHeaderBits = 20;

  FRAMEPIPE_HD void operator()(int x, int y, int index) const {
    const PictureView& picture = pictures[index];
    const int at = address(x, y);
    int& cost = picture.proposals[at].intra_cost;
    cost = INT32_MAX;
    if (!picture.may_pay_as_intra(at, /*thirds_in_b=*/2)) return;

    int total = kHeaderBits * picture.bit_cost;
    FRAMEPIPE_NO_UNROLL
    for (int quadrant = 0; quadrant < 4; ++quadrant) {
      const BorderSource around(picture.source.planes[0].from(16 * x, 16 * y), columns, x, y,
                                quadrant);
      Border border;
      for (int i = 0; i < Border::kLength; ++i) border.values[i] = around.filtered(i);
      for (int i = 0; i < Border::kLength; ++i) around.add_means(border, i);
      const Block source = source_quadrant(picture, x, y, quadrant);
      const auto predict = [&](int mode) {
        return make_block([&](int row) { return predict_intra_row(border, mode, row); });
      };
      int best = INT32_MAX;
      FRAMEPIPE_NO_UNROLL
      for (int mode = 0; mode < kLumaModes; ++mode) {
        if (around.allows(mode)) best = std::min(best, 16 * ssd(source, predict(mode)) + mode);
      }
      total +=
          estimate_luma(source, predict(best % 16), picture.wanted_qp(at), picture.bit_cost).cost;
    }
    // The real neighbours predict less well than the source does.
    cost = total + total / 8;
    // Intra blocks wait for each other, and an inter block at a tile's edge ends such a chain.
    if (x % kTileColumns == kTileColumns - 1 || y % kTileRows == kTileRows - 1) cost += cost / 2;
  }
};

/// Codes one intra macroblock with a whole team. Every mode is transformed and quantized, so that
/// the choice is by rate and distortion.
///
/// Each block waits for the one before it, so what counts is the time of a step. A thread takes
/// only a row or a column of one mode's block, and the samples stay in shared memory.
class IntraCoder {
 public:
  static constexpr int kThreads = 8 * kLumaModes;

  /// A plane of the macroblock, with the samples above it, to its left and to its upper right.
  struct Tile {
    static constexpr int kPitch = 32;

    alignas(8) std::uint8_t samples[17 * kPitch];

    FRAMEPIPE_HD Samples view() { return {samples + kPitch + 8, kPitch}; }
  };

  /// One mode of a quadrant, or of a chroma plane.
  struct Trial {
    Levels levels;
    Block prediction;
    int values[64];
    CoefficientRun runs[8];
    Residual parts[4];
    Residual residual;
  };

  struct Shared {
    Tile tiles[3];
    Block sources[6];
    Border border;
    Trial trials[kLumaModes];
    Macroblock macroblock;
    int bits;
    bool overflows[6];
  };

  FRAMEPIPE_INLINE IntraCoder(const PictureSet& set, const PictureView& picture, const Team& team,
                              Shared& shared, int x, int y)
      : set_(set),
        picture_(picture),
        team_(team),
        shared_(shared),
        x_(x),
        y_(y),
        at_(set.address(x, y)) {}

  /// Returns the quantizer that it took, which is `qp` unless that gave too many bits.
  FRAMEPIPE_INLINE int code(int qp) {
    team_.each(kThreads, [&](int i) { load(i); });
    for (qp_ = qp;; qp_ += 2) {
      team_.each(6, [&](int i) {
        shared_.overflows[i] = false;
        if (i != 0) return;
        shared_.macroblock = {.shape = Shape::kIntra, .qp = static_cast<std::uint8_t>(qp_)};
        shared_.bits = 0;
      });
      FRAMEPIPE_NO_UNROLL
      for (int quadrant = 0; quadrant < 4; ++quadrant) {
        try_luma_modes(quadrant);
        keep_luma_mode(quadrant);
      }
      try_chroma_modes();
      keep_chroma_mode();
      if (shared_.bits <= kMostResidualBits) break;
    }
    team_.each(48, [&](int i) { store(i / 8, i % 8); });
    return qp_;
  }

 private:
  FRAMEPIPE_INLINE Samples tile_block(int block) const {
    return block < 4 ? shared_.tiles[0].view().from(block % 2 * 8, block / 2 * 8)
                     : shared_.tiles[block - 3].view();
  }

  /// The picture's padding makes it safe to read neighbours that are not there.
  FRAMEPIPE_INLINE void load(int i) const {
    const auto copy = [&](int plane, int column, int row) {
      const int side = plane == 0 ? 16 : 8;
      store_aligned(shared_.tiles[plane].view().at(column, row),
                    load_aligned<Row>(picture_.output.samples.planes[plane].at(side * x_ + column,
                                                                               side * y_ + row)));
    };
    if (i < 48)
      shared_.sources[i / 8].rows[i % 8] =
          load_aligned<Row>(block_of(picture_.source, x_, y_, i / 8).at(0, i % 8));
    if (i < 32) copy(i < 16 ? 0 : i / 8 - 1, -8, i < 16 ? i : i % 8);
    if (i >= 64) copy(i < 68 ? 0 : (i - 66) / 2, (i < 68 ? i % 4 : i % 2) * 8 - 8, -1);
  }

  FRAMEPIPE_INLINE void store(int block, int row) const {
    store_aligned(block_of(picture_.output.samples, x_, y_, block).at(0, row),
                  load_aligned<Row>(tile_block(block).at(0, row)));
    if (row != 0) return;
    if (block < 4) picture_.output.motion[4 * at_ + block] = Motion::marked(Motion::kUnused);
    if (block != 0) return;
    picture_.macroblocks[at_] = shared_.macroblock;
    picture_.coded_qps[at_] = shared_.macroblock.has_residual() ? qp_ : PictureView::kNoQp;
  }

  FRAMEPIPE_INLINE static void set_prediction(Trial& trial, const Block& source, int row,
                                              Row prediction) {
    trial.prediction.rows[row] = prediction;
    const Row samples = source.rows[row];
    FRAMEPIPE_UNROLL
    for (int x = 0; x < 8; ++x)
      trial.values[8 * row + x] = sample_of(samples, x) - sample_of(prediction, x);
  }

  FRAMEPIPE_INLINE void try_luma_modes(int quadrant) const {
    const BorderSource around(shared_.tiles[0].view(), set_.columns, x_, y_, quadrant);
    const int predicted =
        predicted_mode(set_, picture_, x_, y_, quadrant, shared_.macroblock.intra_modes);
    team_.each(Border::kLength, [&](int i) { shared_.border.values[i] = around.filtered(i); });
    team_.each(Border::kLength, [&](int i) { around.add_means(shared_.border, i); });
    team_.each(kThreads, [&](int i) {
      Trial& trial = shared_.trials[i / 8];
      set_prediction(trial, shared_.sources[quadrant], i % 8,
                     predict_intra_row(shared_.border, i / 8, i % 8));
      forward8<1>(trial.values + i % 8 * 8);
    });
    team_.each(kThreads, [&](int i) { forward8<8>(shared_.trials[i / 8].values + i % 8); });
    team_.each(kThreads, [&](int i) {
      Trial& trial = shared_.trials[i / 8];
      CoefficientRun run{};
      FRAMEPIPE_UNROLL
      for (int k = 0; k < 8; ++k) {
        const int place = zigzag8(i % 8 * 8 + k);
        trial.levels.values[i % 8 * 8 + k] =
            run.add(luma_steps(trial.values[place], qp_, place), picture_.bit_cost);
      }
      trial.runs[i % 8] = run;
    });
    team_.each(kLumaModes, [&](int mode) {
      Trial& trial = shared_.trials[mode];
      CoefficientRun run{};
      for (const CoefficientRun& next : trial.runs) run.append(next);
      trial.residual = run.settle(picture_.bit_cost);
      trial.residual.cost += (mode == predicted ? 1 : 4) * picture_.bit_cost;
      if (!around.allows(mode)) trial.residual.cost = INT32_MAX;
    });
  }

  FRAMEPIPE_INLINE void keep_luma_mode(int quadrant) const {
    int mode = 0;
    for (int i = 1; i < kLumaModes; ++i) {
      if (shared_.trials[i].residual.cost < shared_.trials[mode].residual.cost) mode = i;
    }
    Trial& trial = shared_.trials[mode];
    if (trial.residual.coded != 0) {
      team_.each(64, [&](int i) {
        const int level = i < trial.residual.coded ? trial.levels.values[i] : 0;
        picture_.levels[6 * at_ + quadrant].values[i] = level;
        trial.values[zigzag8(i)] = luma_coefficient(level, qp_, zigzag8(i));
      });
      team_.each(8, [&](int row) { inverse8<1>(trial.values + 8 * row); });
      team_.each(8, [&](int column) { inverse8<8>(trial.values + column); });
      team_.each(64, [&](int i) { check_range(trial.values[i], quadrant); });
    }
    team_.each(64, [&](int i) {
      const int coded = reconstruct(trial, quadrant, i);
      if (i != 0) return;
      shared_.macroblock.intra_modes[quadrant] = mode;
      shared_.macroblock.luma_ends[quadrant] = coded;
      shared_.bits += trial.residual.bits;
    });
  }

  FRAMEPIPE_INLINE void check_range(int residual, int block) const {
    if (magnitude(residual) > kLargestResidual) shared_.overflows[block] = true;
  }

  /// Writes sample `i` of a block, and returns what the block has coded.
  FRAMEPIPE_INLINE int reconstruct(const Trial& trial, int block, int i) const {
    const int coded = shared_.overflows[block] ? 0 : trial.residual.coded;
    *tile_block(block).at(i % 8, i / 8) =
        corrected_sample(trial.prediction.at(i % 8, i / 8), coded != 0 ? trial.values[i] : 0);
    return coded;
  }

  /// A mode has two trials, one for each plane.
  FRAMEPIPE_INLINE void try_chroma_modes() const {
    constexpr int kTrials = 2 * kChromaModes;
    const int qp = chroma_qp(qp_);
    team_.each(8 * kTrials, [&](int i) {
      const int block = 4 + i / 8 % 2;
      set_prediction(shared_.trials[i / 8], shared_.sources[block], i % 8,
                     predict_intra_chroma_row(tile_block(block), x_, y_, i / 16, i % 8));
    });
    team_.each(4 * kTrials, [&](int i) {
      Trial& trial = shared_.trials[i / 4];
      trial.parts[i % 4] = quantize_chroma_ac(trial.values + corner_of(i % 4), qp,
                                              picture_.bit_cost, trial.levels.values + i % 4 * 16);
    });
    team_.each(kTrials, [&](int i) {
      Trial& trial = shared_.trials[i];
      Residual total{.cost = (i / 2 > 0 ? 1 : 0) * picture_.bit_cost};
      for (int part = 0; part < 4; ++part) total.add(trial.parts[part], 1 << part);
      total.add(quantize_chroma_dc(trial.values, qp, picture_.bit_cost, trial.levels),
                Macroblock::kChromaDc);
      trial.residual = total;
    });
  }

  FRAMEPIPE_INLINE void keep_chroma_mode() const {
    const auto cost_of = [&](int mode) {
      return shared_.trials[2 * mode].residual.cost + shared_.trials[2 * mode + 1].residual.cost;
    };
    int mode = 0;
    for (int i = 1; i < kChromaModes; ++i) {
      if (allows_chroma_mode(x_, y_, i) && cost_of(i) < cost_of(mode)) mode = i;
    }
    Trial* planes = &shared_.trials[2 * mode];
    if ((planes[0].residual.coded | planes[1].residual.coded) != 0) {
      team_.each(8, [&](int i) {
        invert_chroma(planes[i / 4].levels, chroma_qp(qp_), i % 4,
                      planes[i / 4].values + corner_of(i % 4));
      });
      team_.each(64, [&](int i) {
        for (int plane = 0; plane < 2; ++plane) {
          check_range(planes[plane].values[i], 4 + plane);
          picture_.levels[6 * at_ + 4 + plane].values[i] = planes[plane].levels.values[i];
        }
      });
    }
    team_.each(64, [&](int i) {
      for (int plane = 0; plane < 2; ++plane) {
        const int coded = reconstruct(planes[plane], 4 + plane, i);
        if (i != 0) continue;
        shared_.macroblock.chroma_mode = mode;
        shared_.macroblock.chroma_coded[plane] = coded;
        shared_.bits += planes[plane].residual.bits;
      }
    });
  }

  const PictureSet& set_;
  const PictureView& picture_;
  const Team& team_;
  Shared& shared_;
  int x_;
  int y_;
  int at_;
  int qp_ = 0;
};

/// Codes the intra macroblocks in a wavefront, once the inter ones around them are reconstructed.
struct CodeIntra : PictureSet {
  static constexpr int kTeamSize = round_up(IntraCoder::kThreads, 32);

  struct Shared {
    IntraCoder::Shared coder;
    IntraRun run;
  };

  int run_columns;

  FRAMEPIPE_HD void operator()(const Team& team, Shared& shared, int run, int y, int index) const {
    const PictureView& picture = pictures[index];
    const bool is_key = picture.type == PictureType::kI;
    const auto intra_quadrants = [&](int at) {
      return is_key || picture.macroblocks[at].shape == Shape::kIntra ? 15 : 0;
    };
    int last_qp = PictureView::kNoQp;
    const IntraRun::Place place{columns, run * run_columns, run_columns, y};
    shared.run.walk(team, place, picture.intra_done, intra_quadrants, [&](int x) {
      const int at = address(x, y);
      const int qp = is_key ? picture.qp_after(last_qp, at) : picture.macroblocks[at].qp;
      last_qp = IntraCoder(*this, picture, team, shared.coder, x, y).code(qp);
    });
  }
};

}  // namespace framepipe::encode::h26x::h264
