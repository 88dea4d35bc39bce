#pragma once

// Rounds coefficients to levels by what they cost.
//
// Every choice weighs distortion against bits. Distortion is counted in squared quantizer steps, in
// which a bit has the same price at every quantizer. An error of one step in one coefficient is
// 4096.

#include "encode/h26x/block.h"

namespace framepipe::encode::h26x {

/// In sixteenths of an 8-bit sample's unit.
FRAMEPIPE_INLINE int quantizer_step(int qp) {
  static constexpr std::uint8_t kSteps[6] = {10, 11, 13, 14, 16, 18};
  return kSteps[qp % 6] << (qp / 6);
}

struct Residual {
  int cost;  ///< its distortion and bits
  int gain;  ///< how much more it would cost to have no levels
  int bits;
  int coded;  ///< how far its levels reach, or which of its parts have any

  /// Takes in one block of a chroma plane, which has `bit` in `coded`.
  FRAMEPIPE_INLINE void add(const Residual& part, int bit) {
    *this = {cost + part.cost, gain + part.gain, bits + part.bits,
             coded | (part.coded != 0 ? bit : 0)};
  }
};

/// Some coefficients in scan order, each rounded by what its level costs. The levels had best end
/// wherever going on stops paying.
struct CoefficientRun {
  /// Of coding the levels up to some place. Rates are in sixteenths of a bit, and are fitted to
  /// what CABAC makes of real footage.
  struct Outcome {
    int gain;
    int rate;
    int end;
  };

  int uncoded;  ///< the distortion with no levels
  Outcome whole;
  Outcome best;

  /// Takes a coefficient in steps times kOne, and returns its level.
  FRAMEPIPE_INLINE int add(int value, int bit_cost) {
    constexpr int kZeroRate = 9;
    constexpr int kOneRate = 52;
    constexpr int kLeastOne = 170;  // of a step, and so above a half, since a 1 takes more bits
    constexpr int kRounding = 106;
    constexpr int kLargest = 32 * kOne;  // keeps the sums within 32 bits

    const int size = magnitude(value);
    const int level = size < kLeastOne ? 0 : (size + kRounding) >> 8;
    const int error = size - level * kOne;
    const int dropped = std::min(size, kLargest) * std::min(size, kLargest) >> 4;
    const int rate = level == 0 ? kZeroRate : kOneRate + 16 * floor_log2(level * level);
    uncoded += dropped;
    whole = {whole.gain + dropped - ((error * error + rate * bit_cost) >> 4), whole.rate + rate,
             whole.end + 1};
    if (whole.gain > best.gain) best = whole;
    return value < 0 ? -level : level;
  }

  FRAMEPIPE_INLINE void append(const CoefficientRun& next) {
    const auto after = [&](const Outcome& more) {
      return Outcome{whole.gain + more.gain, whole.rate + more.rate, whole.end + more.end};
    };
    if (after(next.best).gain > best.gain) best = after(next.best);
    whole = after(next.whole);
    uncoded += next.uncoded;
  }

  /// Of the run as a whole block.
  FRAMEPIPE_INLINE Residual settle(int bit_cost) const {
    constexpr int kBlockBits = 2;  // for having any levels
    const int gain = best.gain - kBlockBits * bit_cost;
    if (gain <= 0) return {.cost = uncoded};
    return {uncoded - gain, gain, kBlockBits + best.rate / 16, best.end};
  }
};

/// As a CoefficientRun, in half the time, for choosing between predictions. It makes no levels, and
/// takes what one costs from two straight lines.
struct RunEstimate {
  int uncoded;
  int gain;
  int best_gain;

  /// Takes a coefficient in steps times kOne.
  FRAMEPIPE_INLINE void add(int value, int bit_cost) {
    // In 64ths of a step, its square is its distortion.
    const int size = std::min(magnitude(value >> 2), 32 * 64);
    const int as_small = 340 + 3 * bit_cost / 2 + size * (bit_cost / 36);
    const int as_large = 7 * bit_cost + size * (bit_cost / 256);
    uncoded += size * size;
    gain += std::max(size * size - std::min(as_small, as_large), -9 * bit_cost / 16);
    best_gain = std::max(best_gain, gain);
  }

  FRAMEPIPE_INLINE Residual settle(int bit_cost) const {
    return CoefficientRun{.uncoded = uncoded, .best = {.gain = best_gain}}.settle(bit_cost);
  }
};

}  // namespace framepipe::encode::h26x
