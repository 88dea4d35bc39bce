// One pass over memory for each level. Rows stream through a small ring in which they are lifted
// against each other; a finished row is split into even and odd samples and lifted along its
// length. Floats hold the 5/3 transform's integers exactly, so both wavelets share the code.
#include <algorithm>

#include "kernels/common/cpu/work.h"
#include "kernels/common/planes.h"
#include "kernels/dwt/cpu_level.h"
#include "kernels/dwt/dwt.h"

// clang-format off
#include "kernels/common/cpu/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/dwt/cpu_level_simd.cpp"
#include <hwy/foreach_target.h>
#include "kernels/common/cpu/rows-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace framepipe::kernels::HWY_NAMESPACE {
namespace {

/// Samples that lifting reaches past either end: one for each step.
constexpr int kReach = 4;
constexpr int kRingRows = 8;
/// Room before and after a row in working memory, which keeps the row aligned.
constexpr int kMargin = kRowAlignment / sizeof(float);

/// The lifting steps of a wavelet along an axis, in one direction.
class Lifting {
 public:
  Lifting(Wavelet wavelet, int length, bool inverse)
      : reversible_(wavelet == Wavelet::kCdf53),
        inverse_(inverse),
        steps_(length == 1   ? 0
               : reversible_ ? 2
                             : 4) {}

  int steps() const { return steps_; }
  bool changes_odd(int step) const { return (step % 2 == 0) != inverse_; }

  /// The factor for the low-pass (0) or high-pass (1) half.
  float scale(int half) const {
    if (reversible_ || steps_ == 0) return 1;
    return (half == 1) != inverse_ ? cdf97::kScale : 1 / cdf97::kScale;
  }

  void lift(int step, const float* before, const float* after, int count, float* values) const {
    constexpr float kIrreversible[] = {cdf97::kAlpha, cdf97::kBeta, cdf97::kGamma, cdf97::kDelta};
    constexpr float kReversible[] = {-0.5F, 0.25F};
    const int index = inverse_ ? steps_ - 1 - step : step;
    const float sign = inverse_ ? -1 : 1;
    if (reversible_) {
      const float weight = kReversible[index];
      for_each_vector<float>(count, [=](auto d, int x) HWY_ATTR {
        const auto sum = hn::Add(hn::LoadU(d, before + x), hn::LoadU(d, after + x));
        const auto change = hn::Floor(hn::MulAdd(sum, hn::Set(d, weight), hn::Set(d, 0.5F)));
        hn::StoreU(hn::MulAdd(change, hn::Set(d, sign), hn::LoadU(d, values + x)), d, values + x);
      });
      return;
    }
    const float weight = sign * kIrreversible[index];
    for_each_vector<float>(count, [=](auto d, int x) HWY_ATTR {
      const auto sum = hn::Add(hn::LoadU(d, before + x), hn::LoadU(d, after + x));
      hn::StoreU(hn::MulAdd(sum, hn::Set(d, weight), hn::LoadU(d, values + x)), d, values + x);
    });
  }

 private:
  bool reversible_;
  bool inverse_;
  int steps_;
};

/// Returns the sum of the results' squares.
float scale_row(const float* values, int count, float scale, float* scaled) {
  const hn::ScalableTag<float> d;
  auto squares = hn::Zero(d);
  int x = 0;
  for (; x + kLanes<float> <= count; x += kLanes<float>) {
    const auto lanes = hn::Mul(hn::LoadU(d, values + x), hn::Set(d, scale));
    hn::StoreU(lanes, d, scaled + x);
    squares = hn::Add(hn::Mul(lanes, lanes), squares);
  }
  float energy = hn::GetLane(hn::SumOfLanes(d, squares));
  for (; x < count; ++x) {
    scaled[x] = values[x] * scale;
    energy += scaled[x] * scaled[x];
  }
  return energy;
}

void shrink_row(const float* values, int count, float threshold, float scale, float* shrunk) {
  for_each_vector<float>(count, [=](auto d, int x) HWY_ATTR {
    const auto lanes = hn::LoadU(d, values + x);
    const auto lost = hn::Min(hn::Max(lanes, hn::Set(d, -threshold)), hn::Set(d, threshold));
    hn::StoreU(hn::Mul(hn::Sub(lanes, lost), hn::Set(d, scale)), d, shrunk + x);
  });
}

/// One thread's work on a band of a level.
class LevelBand {
 public:
  LevelBand(const WaveletLevel& level, const Tile& band, bool inverse)
      : level_(level),
        band_(band),
        width_(level.whole.width),
        pairs_(ceil_div(width_, 2)),
        pitch_(round_up(width_, kMargin) + 2 * kMargin),
        along_(level.wavelet, width_, inverse),
        down_(level.wavelet, level.whole.height, inverse),
        ring_(workspace<float>((kRingRows + 2) * pitch_) + kMargin),
        halves_{ring_ + kRingRows * pitch_, ring_ + (kRingRows + 1) * pitch_} {
    // Stale bytes in the margins could read as denormals, which are slow.
    std::fill_n(ring_ - kMargin, (kRingRows + 2) * pitch_, 0.0F);
  }

  void split(float* row_energies) const {
    const auto finish = [&](int y, const float* row) {
      deinterleave(row);
      lift_halves();
      for (int half = 0; half < 2; ++half) {
        const float scale = along_.scale(half) * down_.scale(y % 2);
        const float energy =
            scale_row(halves_[half], half_width(half), scale, quadrant_row(y, half));
        if (row_energies != nullptr) row_energies[2 * y + half] = energy;
      }
    };
    lift_rows([&](int y, float* row) { load_whole(y, row); }, finish);
  }

  void merge(const Quadrants<float>& thresholds, int max_value) const {
    const auto load = [&](int y, float* row) {
      for (int half = 0; half < 2; ++half) {
        shrink_row(quadrant_row(y, half), half_width(half), thresholds[2 * (y % 2) + half],
                   along_.scale(half) * down_.scale(y % 2), halves_[half]);
      }
      lift_halves();
      interleave(row);
    };
    lift_rows(load, [&](int y, const float* row) { store_whole(row, y, max_value); });
  }

 private:
  int half_width(int half) const { return half == 0 ? pairs_ : width_ - pairs_; }
  float* ring_row(int y) const { return ring_ + (y + kRingRows) % kRingRows * pitch_; }

  /// Where the low (0) or high (1) half of row `y` of the whole belongs.
  float* quadrant_row(int y, int half) const {
    if (y % 2 == 0 && half == 0) return level_.low.row<float>(0, y / 2);
    const int row = y / 2 + y % 2 * ceil_div(level_.whole.height, 2);
    return level_.coefficients.row<float>(0, row) + half * pairs_;
  }

  /// Each second row that comes in lets every step advance, which finishes two rows.
  template <typename Load, typename Finish>
  void lift_rows(const Load& load, const Finish& finish) const {
    const int steps = down_.steps();
    if (steps == 0) {
      load(0, ring_);
      finish(0, ring_);
      return;
    }
    const int first = band_.y - steps;
    const int end = band_.y + band_.height;
    for (int y = first; y < end + steps; ++y) {
      load(reflect_index(y, level_.whole.height), ring_row(y));
      if ((y % 2 == 0) != down_.changes_odd(0)) continue;
      for (int step = 0, at = y - 1; step < steps && at > first + step; ++step, --at)
        down_.lift(step, ring_row(at - 1), ring_row(at + 1), width_, ring_row(at));
      for (const int done : {y - steps, y - steps + 1}) {
        if (done >= band_.y && done < end) finish(done, ring_row(done));
      }
    }
  }

  void lift_halves() const {
    if (along_.steps() == 0) return;
    const auto sample = [&](int x) -> float& { return halves_[x & 1][x >> 1]; };
    for (int i = 1; i <= kReach; ++i) {
      for (const int x : {-i, width_ - 1 + i}) sample(x) = sample(reflect_index(x, width_));
    }
    for (int step = 0; step < along_.steps(); ++step) {
      // Whole aligned vectors, from before the row to past it. Each step spoils one more of the
      // outermost samples, and those beyond them mean nothing.
      const int first = -2 * kLanes<float> * ceil_div(kReach / 2, kLanes<float>) +
                        (along_.changes_odd(step) ? 1 : 0);
      const int count = round_up((width_ + kReach - first) / 2, kLanes<float>);
      along_.lift(step, &sample(first - 1), &sample(first + 1), count, &sample(first));
    }
  }

  void deinterleave(const float* row) const {
    const hn::ScalableTag<float> d;
    const auto [evens, odds] = halves_;
    for (int x = 0, pairs = pairs_; x < pairs; x += kLanes<float>) {
      hn::Vec<decltype(d)> even;
      hn::Vec<decltype(d)> odd;
      hn::LoadInterleaved2(d, row + 2 * x, even, odd);
      hn::StoreU(even, d, evens + x);
      hn::StoreU(odd, d, odds + x);
    }
  }

  void interleave(float* row) const {
    const hn::ScalableTag<float> d;
    const auto [evens, odds] = halves_;
    for (int x = 0, pairs = pairs_; x < pairs; x += kLanes<float>)
      hn::StoreInterleaved2(hn::LoadU(d, evens + x), hn::LoadU(d, odds + x), d, row + 2 * x);
  }

  void load_whole(int y, float* row) const {
    const Plane& whole = level_.whole;
    if (whole.type == SampleType::kF32) {
      std::copy_n(whole.row<float>(0, y), width_, row);
      return;
    }
    on_integer_type(whole.type, [&]<typename Sample>(Sample) {
      load_row(whole.row<const Sample>(0, y), width_, row);
    });
  }

  void store_whole(const float* row, int y, int max_value) const {
    const Plane& whole = level_.whole;
    if (whole.type == SampleType::kF32) {
      std::copy_n(row, width_, whole.row<float>(0, y));
      return;
    }
    on_integer_type(whole.type, [&]<typename Sample>(Sample) {
      store_row(row, width_, max_value, whole.row<Sample>(0, y));
    });
  }

  const WaveletLevel& level_;
  Tile band_;
  int width_;
  int pairs_;
  int pitch_;
  Lifting along_;
  Lifting down_;
  float* ring_;
  std::array<float*, 2> halves_;  ///< a row's even and odd samples
};

void split_band(const WaveletLevel& level, const Tile& band, float* row_energies) {
  LevelBand(level, band, false).split(row_energies);
}

void merge_band(const WaveletLevel& level, const Tile& band, const Quadrants<float>& thresholds,
                int max_value) {
  LevelBand(level, band, true).merge(thresholds, max_value);
}

}  // namespace
}  // namespace framepipe::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace framepipe::kernels {

HWY_EXPORT(split_band);
HWY_EXPORT(merge_band);

constexpr int kLeastBandHeight = 32;

void split_level(ThreadPool& threads, const WaveletLevel& level, float* row_energies) {
  for_each_band(threads, level.whole, kLeastBandHeight, [&](const Tile& band) {
    HWY_DYNAMIC_DISPATCH(split_band)(level, band, row_energies);
  });
}

void merge_level(ThreadPool& threads, const WaveletLevel& level, const Quadrants<float>& thresholds,
                 int max_value) {
  for_each_band(threads, level.whole, kLeastBandHeight, [&](const Tile& band) {
    HWY_DYNAMIC_DISPATCH(merge_band)(level, band, thresholds, max_value);
  });
}

}  // namespace framepipe::kernels
#endif
