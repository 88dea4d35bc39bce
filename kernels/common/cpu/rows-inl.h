// Rows of samples to and from vectors. Highway includes this once for each target.
#if defined(FRAMEPIPE_KERNELS_CPU_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef FRAMEPIPE_KERNELS_CPU_ROWS_INL_H
#undef FRAMEPIPE_KERNELS_CPU_ROWS_INL_H
#else
#define FRAMEPIPE_KERNELS_CPU_ROWS_INL_H
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <cstdint>
#include <limits>
#include <type_traits>

HWY_BEFORE_NAMESPACE();
namespace framepipe::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <typename T>
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(hn::ScalableTag<T>()));

/// Calls `body(d, x)` for whole vectors and then for single lanes, so that nothing past `count` is
/// touched.
template <typename T, typename Body>
HWY_INLINE void for_each_vector(int count, const Body& body) {
  int x = 0;
  for (; x + kLanes<T> <= count; x += kLanes<T>) body(hn::ScalableTag<T>(), x);
  if constexpr (kLanes<T> != 1) {
    for (; x < count; ++x) body(hn::CappedTag<T, 1>(), x);
  }
}

/// Samples as lanes of a type that can hold them.
template <typename D, typename Sample>
HWY_INLINE hn::Vec<D> load_samples(D d, const Sample* samples) {
  using T = hn::TFromD<D>;
  if constexpr (std::is_same_v<T, float>) {
    return hn::ConvertTo(d, load_samples(hn::RebindToSigned<D>(), samples));
  } else if constexpr (std::is_same_v<T, double>) {
    return hn::PromoteTo(d, load_samples(hn::Rebind<std::int32_t, D>(), samples));
  } else if constexpr (sizeof(T) == sizeof(Sample)) {
    return hn::BitCast(d, hn::LoadU(hn::Rebind<Sample, D>(), samples));
  } else {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<Sample, D>(), samples));
  }
}

/// Stores each lane's low bits.
template <typename D, typename Sample>
HWY_INLINE void store_low_bits(D /*d*/, hn::Vec<D> values, Sample* samples) {
  const hn::Rebind<Sample, D> narrow;
  const auto bits = hn::BitCast(hn::RebindToUnsigned<D>(), values);
  if constexpr (sizeof(hn::TFromD<D>) == sizeof(Sample)) {
    hn::StoreU(bits, narrow, samples);
  } else {
    hn::StoreU(hn::TruncateTo(narrow, bits), narrow, samples);
  }
}

/// Lanes that lie within the samples' range, rounded (ties to even).
template <typename D, typename Sample>
HWY_INLINE void store_rounded(D d, hn::Vec<D> values, Sample* samples) {
  using T = hn::TFromD<D>;
  if constexpr (std::is_floating_point_v<T>) {
    // At this size there is no room for a fraction, so the low bits are the rounded value.
    values = hn::Add(values, hn::Set(d, 1 / std::numeric_limits<T>::epsilon()));
  }
  store_low_bits(d, values, samples);
}

/// Lanes of any signed type as samples: rounded and saturated.
template <typename D, typename Sample>
HWY_INLINE void store_samples(D d, hn::Vec<D> values, int max_value, Sample* samples) {
  const auto most = hn::Set(d, static_cast<hn::TFromD<D>>(max_value));
  store_rounded(d, hn::Min(hn::Max(values, hn::Zero(d)), most), samples);
}

/// Starts to fetch memory that the processor would not foresee, such as a tile's next row.
template <typename T>
HWY_INLINE void prefetch(const T* values, int count) {
  constexpr int kCacheLine = 64;
  for (int i = 0; i < count; i += kCacheLine / sizeof(T)) hwy::Prefetch(values + i);
}

template <typename Sample, typename T>
void load_row(const Sample* row, int count, T* values) {
  for_each_vector<T>(
      count, [=](auto d, int x) HWY_ATTR { hn::StoreU(load_samples(d, row + x), d, values + x); });
}

template <typename T, typename Sample>
void store_row(const T* values, int count, int max_value, Sample* row) {
  for_each_vector<T>(count, [=](auto d, int x) HWY_ATTR {
    store_samples(d, hn::LoadU(d, values + x), max_value, row + x);
  });
}

}  // namespace framepipe::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
