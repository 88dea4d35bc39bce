// What the linear filters share: a tile widened with its halo, and weighted sums over it. Highway
// includes this once for each target.
#if defined(FRAMEPIPE_KERNELS_CPU_FILTER_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FRAMEPIPE_KERNELS_CPU_FILTER_INL_H
#undef FRAMEPIPE_KERNELS_CPU_FILTER_INL_H
#else
#define FRAMEPIPE_KERNELS_CPU_FILTER_INL_H
#endif

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include "kernels/common/cpu/rows-inl.h"
#include "kernels/common/cpu/work.h"
#include "kernels/common/plane_kernel.h"
#include "kernels/common/planes.h"

HWY_BEFORE_NAMESPACE();
namespace framepipe::kernels::HWY_NAMESPACE {

/// Sums in flight: enough to hide the latency of two multiply-add units.
inline constexpr int kAccumulators = 8;

/// Values that `weighted_sums` makes at a time.
template <typename Real>
inline constexpr int kBlock = kAccumulators* kLanes<Real>;

template <typename Real>
struct Tap {
  int offset;  ///< in values, from the one that is being made
  Real weight;
};

/// Adds `weights` to `taps`, centred on `centre` and `step` apart, less those that are zero.
template <typename Real>
void append_taps(std::span<const double> weights, int centre, int step,
                 std::vector<Tap<Real>>& taps) {
  int offset = centre - static_cast<int>(weights.size() / 2) * step;
  for (const double weight : weights) {
    if (weight != 0) taps.push_back({offset, static_cast<Real>(weight)});
    offset += step;
  }
}

/// False if large weights of both signs could cancel and leave mostly rounding error. `gain` is the
/// most that the filter can make of a sample.
inline bool float_suffices(const PlaneTraits& plane, double gain, std::size_t taps) {
  constexpr double kAllowedError = 0.5;
  return plane.max_value() * gain * std::sqrt(taps) * std::numeric_limits<float>::epsilon() <
         kAllowedError;
}

/// A pitch for `count` values and a block to spare. It is an odd number of 128 bytes, which spreads
/// a column over the cache's sets.
template <typename Real>
int tile_pitch(int count) {
  constexpr int kUnit = kRowAlignment / sizeof(Real);
  return (ceil_div(count + kBlock<Real>, kUnit) | 1) * kUnit;
}

/// Widens `count` samples of `row`, from column `first` on, which may lie beyond either end.
template <typename Sample, typename T>
void load_with_border(const Sample* row, const PlaneTraits& plane, int first, int count,
                      T* values) {
  const int width = plane.shape.width;
  const int begin = std::clamp(-first, 0, count);
  const int end = std::clamp(width - first, begin, count);
  load_row(row + std::clamp(first, 0, width), end - begin, values + begin);
  const auto load_beyond = [&](int i) {
    const int x = border_index(first + i, width, plane.border);
    values[i] = static_cast<T>(x < 0 ? plane.outside : row[x]);
  };
  for (int i = 0; i < begin; ++i) load_beyond(i);
  for (int i = end; i < count; ++i) load_beyond(i);
}

/// Starts to fetch as much of the `y`th row of `tile` as lies within `plane`. GCC drops a call that
/// only prefetches, unless it is inlined.
HWY_INLINE void prefetch_row(const Plane& plane, const Tile& tile, int y) {
  if (y >= tile.height || tile.y + y < 0 || tile.y + y >= plane.height) return;
  const int first = std::max(tile.x, 0);
  const int count = std::min(tile.x + tile.width, plane.width) - first;
  prefetch(plane.row<std::byte>(tile.frame, tile.y + y) + first * size_of(plane.type),
           count * size_of(plane.type));
}

/// Widens the `y`th row of `area`, which may reach beyond the plane.
template <typename T>
void load_tile_row(const Plane& input, const PlaneTraits& plane, const Tile& area, int y,
                   T* values) {
  prefetch_row(input, area, y + 2);
  // The last block runs over. Stale bytes there could read as denormals, which are slow.
  std::fill_n(values + area.width, kBlock<T>, T{});
  const int source = border_index(area.y + y, input.height, plane.border);
  if (source < 0) {
    std::fill_n(values, area.width, static_cast<T>(plane.outside));
    return;
  }
  on_integer_type(input.type, [&]<typename Sample>(Sample) {
    load_with_border(input.row<const Sample>(area.frame, source), plane, area.x, area.width,
                     values);
  });
}

/// Calls `write` with the `y`th row of `tile` in `output`, as samples of the plane's type.
template <typename Write>
HWY_INLINE void write_tile_row(const Plane& output, const Tile& tile, int y, const Write& write) {
  prefetch_row(output, tile, y + 1);
  on_integer_type(output.type, [&]<typename Sample>(Sample) {
    write(output.row<Sample>(tile.frame, tile.y + y) + tile.x);
  });
}

/// One block of sums. Inlined, GCC computes each load's address on its own.
template <typename Real>
HWY_NOINLINE void weighted_sums(const Real* source, const std::vector<Tap<Real>>& taps,
                                Real* sums) {
  const hn::ScalableTag<Real> d;
  hn::Vec<decltype(d)> sum[kAccumulators];
#pragma GCC unroll 8
  for (auto& lanes : sum) lanes = hn::Zero(d);
  for (const Tap<Real>& tap : taps) {
    const auto weight = hn::Set(d, tap.weight);
    const Real* values = source + tap.offset;
#pragma GCC unroll 8
    for (int i = 0; i < kAccumulators; ++i)
      sum[i] = hn::MulAdd(weight, hn::LoadU(d, values + i * kLanes<Real>), sum[i]);
  }
#pragma GCC unroll 8
  for (int i = 0; i < kAccumulators; ++i) hn::StoreU(sum[i], d, sums + i * kLanes<Real>);
}

/// Turns sums into `sum / divisor + input_gain * input + offset`.
template <typename Real>
struct Finish {
  Real divisor;  ///< not its reciprocal, so that whole weights give exact ties
  Real input_gain;
  Real offset;
  int max_value;

  template <typename Sample>
  void store(const Real* sums, const Real* input, int count, Sample* row) const {
    if (divisor == 1 && input_gain == 0 && offset == 0) {
      store_row(sums, count, max_value, row);
      return;
    }
    for_each_vector<Real>(count, [=, *this](auto d, int x) HWY_ATTR {
      const auto rest =
          hn::MulAdd(hn::Set(d, input_gain), hn::LoadU(d, input + x), hn::Set(d, offset));
      const auto quotient = hn::Div(hn::LoadU(d, sums + x), hn::Set(d, divisor));
      store_samples(d, hn::Add(quotient, rest), max_value, row + x);
    });
  }
};

}  // namespace framepipe::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
