// Rows of samples to and from vectors. Highway includes this once for each target.
#if defined(FRAMEPIPE_KERNELS_CPU_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FRAMEPIPE_KERNELS_CPU_ROWS_INL_H
#undef FRAMEPIPE_KERNELS_CPU_ROWS_INL_H
#else
#define FRAMEPIPE_KERNELS_CPU_ROWS_INL_H
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "kernels/plane_kernel.h"

HWY_BEFORE_NAMESPACE();
namespace framepipe::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(hn::ScalableTag<T>()));

/// Calls `body(d, x)` for whole vectors and then for single lanes, so that nothing past `count` is
/// touched.
template <typename T, typename Body>
HWY_INLINE void for_each_vector(int count, const Body& body) {
  int x = 0;
  for (; x + kLanes<T> <= count; x += kLanes<T>) body(hn::ScalableTag<T>(), x);
  if constexpr (kLanes < T >> 1) {
    for (; x < count; ++x) body(hn::CappedTag<T, 1>(), x);
  }
}

/// Samples as lanes of int32, float or double.
template <typename D, typename Sample>
HWY_INLINE hn::Vec<D> load_samples(D d, const Sample* samples) {
  using T = hn::TFromD<D>;
  if constexpr (std::is_same_v<T, Sample>) {
    return hn::LoadU(d, samples);
  } else {
    const auto whole =
        hn::PromoteTo(hn::Rebind<std::int32_t, D>(), hn::LoadU(hn::Rebind<Sample, D>(), samples));
    if constexpr (std::is_same_v<T, float>) {
      return hn::ConvertTo(d, whole);
    } else if constexpr (std::is_same_v<T, double>) {
      return hn::PromoteTo(d, whole);
    } else {
      return whole;
    }
  }
}

/// Lanes of int32, float or double as samples: rounded (ties to even) and saturated.
template <typename D, typename Sample>
HWY_INLINE void store_samples(D d, hn::Vec<D> values, int max_value, Sample* samples) {
  using T = hn::TFromD<D>;
  const hn::Rebind<Sample, D> narrow;
  const auto clamped = hn::Min(hn::Max(values, hn::Zero(d)), hn::Set(d, static_cast<T>(max_value)));
  if constexpr (std::is_same_v<T, float>) {
    hn::StoreU(hn::DemoteTo(narrow, hn::NearestInt(clamped)), narrow, samples);
  } else if constexpr (std::is_same_v<T, double>) {
    const auto whole = hn::DemoteTo(hn::Rebind<std::int32_t, D>(), hn::Round(clamped));
    hn::StoreU(hn::DemoteTo(narrow, whole), narrow, samples);
  } else {
    hn::StoreU(hn::DemoteTo(narrow, clamped), narrow, samples);
  }
}

/// Widens `count` samples of `row`, from column `first` on, which may lie beyond either end.
template <typename Sample, typename T>
void load_row(const Sample* row, int width, int first, int count, Border border, int outside,
              T* values) {
  const int begin = std::clamp(-first, 0, count);
  const int end = std::clamp(width - first, begin, count);
  const Sample* inside = row + std::clamp(first, 0, width);
  for_each_vector<T>(end - begin, [=](auto d, int x) HWY_ATTR {
    hn::StoreU(load_samples(d, inside + x), d, values + begin + x);
  });
  const auto load_beyond = [=](int i) {
    const int x = border_index(first + i, width, border);
    values[i] = x < 0 ? static_cast<T>(outside) : static_cast<T>(row[x]);
  };
  for (int i = 0; i < begin; ++i) load_beyond(i);
  for (int i = end; i < count; ++i) load_beyond(i);
}

template <typename T, typename Sample>
void store_row(const T* values, int count, int max_value, Sample* row) {
  for_each_vector<T>(count, [=](auto d, int x) HWY_ATTR {
    store_samples(d, hn::LoadU(d, values + x), max_value, row + x);
  });
}

}  // namespace framepipe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
