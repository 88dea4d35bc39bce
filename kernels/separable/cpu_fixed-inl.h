// Blurs in 16-bit fixed point: twice the lanes of floats, and one product for each pair of equal
// weights. Highway includes this once for each target.
#if defined(FRAMEPIPE_KERNELS_SEPARABLE_CPU_FIXED_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FRAMEPIPE_KERNELS_SEPARABLE_CPU_FIXED_INL_H
#undef FRAMEPIPE_KERNELS_SEPARABLE_CPU_FIXED_INL_H
#else
#define FRAMEPIPE_KERNELS_SEPARABLE_CPU_FIXED_INL_H
#endif

#include <algorithm>
#include <cmath>

#include "kernels/common/cpu/filter-inl.h"
#include "kernels/common/weights.h"
#include "kernels/separable/separable.h"

HWY_BEFORE_NAMESPACE();
namespace framepipe::kernels::HWY_NAMESPACE {

/// Pair i is the values `i * step` before and after the centre, which pairs with itself.
struct PairedTaps {
  int step;
  std::vector<std::int16_t> weights;  ///< in units of 2^-15
};

/// One block of sums.
HWY_NOINLINE inline void weighted_sums(const std::int16_t* source, const PairedTaps& taps,
                                       std::int16_t* sums) {
  constexpr int kStride = kLanes<std::int16_t>;
  const hn::ScalableTag<std::int16_t> d;
  hn::Vec<decltype(d)> sum[kAccumulators];
#pragma GCC unroll 8
  for (auto& lanes : sum) lanes = hn::Zero(d);
  const std::int16_t* before = source;
  const std::int16_t* after = source;
  for (const std::int16_t pair_weight : taps.weights) {
    const auto weight = hn::Set(d, pair_weight);
#pragma GCC unroll 8
    for (int i = 0; i < kAccumulators; ++i) {
      // Rounding can leave the first pass's sums a little out of range.
      const auto pair =
          hn::SaturatedAdd(hn::LoadU(d, before + i * kStride), hn::LoadU(d, after + i * kStride));
      sum[i] = hn::Add(sum[i], hn::MulFixedPoint15(pair, weight));
    }
    before -= taps.step;
    after += taps.step;
  }
#pragma GCC unroll 8
  for (int i = 0; i < kAccumulators; ++i) hn::StoreU(sum[i], d, sums + i * kStride);
}

/// Values are samples scaled to 15 bits and centred on zero, so that a pair's sum fits a lane.
class FixedPoint {
 public:
  using Value = std::int16_t;
  using Taps = PairedTaps;

  /// True for plain blurs whose sums, whatever the picture, are under half a code value off.
  static bool suffices(const SeparableSpec& spec) {
    if (spec.differences || spec.filter_gain != 1 || spec.input_gain != 0 || spec.offset != 0)
      return false;
    const double half_code_value = std::ldexp(0.5, kValueBits - spec.plane.depth);
    return std::all_of(spec.filters.begin(), spec.filters.end(), [&](const SeparableTaps& taps) {
      return is_average(taps.x) && is_average(taps.y) &&
             worst_error(taps.x) + worst_error(taps.y) < half_code_value;
    });
  }

  explicit FixedPoint(const SeparableSpec& spec)
      : fraction_bits_(kValueBits - spec.plane.depth), max_value_(spec.plane.max_value()) {}

  /// The centre takes what rounding leaves over, so that the weights sum to exactly 1.
  static Taps make_taps(std::span<const double> weights, int step) {
    Taps taps{step, {kOne / 2}};
    for (const double weight : weights.last(weights.size() / 2)) {
      taps.weights.push_back(static_cast<Value>(std::lround(weight * kOne)));
      taps.weights.front() -= taps.weights.back();
    }
    return taps;
  }

  /// Turns samples into values.
  void prepare(Value* values, int count) const {
    for_each_vector<Value>(count, [values, *this](auto d, int x) HWY_ATTR {
      const auto samples = hn::Min(hn::Max(hn::LoadU(d, values + x), hn::Zero(d)),
                                   hn::Set(d, static_cast<Value>(max_value_)));
      hn::StoreU(hn::Sub(hn::ShiftLeftSame(samples, fraction_bits_), hn::Set(d, kCentre)), d,
                 values + x);
    });
  }

  template <typename Sample>
  void store(const Value* sums, const Value* /*input*/, int count, Sample* row) const {
    const int just_under_half = (1 << (fraction_bits_ - 1)) - 1;
    for_each_vector<Value>(count, [=, *this](auto d, int x) HWY_ATTR {
      const auto value = hn::LoadU(d, sums + x);
      const auto odd = hn::And(hn::ShiftRightSame(value, fraction_bits_), hn::Set(d, 1));
      const auto raised =
          hn::Add(hn::Add(value, odd), hn::Set(d, static_cast<Value>(kCentre + just_under_half)));
      store_samples(d, hn::ShiftRightSame(raised, fraction_bits_), max_value_, row + x);
    });
  }

 private:
  static constexpr int kValueBits = 15;
  static constexpr int kOne = 1 << 15;
  static constexpr int kCentre = 1 << (kValueBits - 1);

  static bool is_average(const std::vector<double>& weights) {
    return std::equal(weights.begin(), weights.end(), weights.rbegin()) &&
           *std::min_element(weights.begin(), weights.end()) >= 0 &&
           std::abs(sum_of_magnitudes(weights) - 1) < 1e-6;
  }

  /// Of one pass, in units of a value's last bit: each product's rounding, and each weight's.
  static double worst_error(const std::vector<double>& weights) {
    const Taps taps = make_taps(weights, 1);
    double error = 0;
    for (std::size_t i = 0; i < taps.weights.size(); ++i) {
      const double exact = weights[weights.size() / 2 + i] * (i == 0 ? kOne / 2 : kOne);
      error += 0.5 + std::abs(taps.weights[i] - exact);
    }
    return error;
  }

  int fraction_bits_;
  int max_value_;
};

}  // namespace framepipe::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
