#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "core/plane.h"
#include "kernels/common/math.h"

// A Vec stays in registers only if every loop over it is unrolled on the GPU; the CPU's compiler
// makes vector code of the same loops, once any short loop inside them is unrolled. A loop over
// whole Vecs is kept as it is, or the GPU runs out of registers.
#if defined(__CUDA_ARCH__)
#define FRAMEPIPE_UNROLL _Pragma("unroll")
#define FRAMEPIPE_UNROLL_SHORT _Pragma("unroll")
#define FRAMEPIPE_KEEP_LOOP _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define FRAMEPIPE_UNROLL
#define FRAMEPIPE_UNROLL_SHORT
#define FRAMEPIPE_KEEP_LOOP
#else
#define FRAMEPIPE_UNROLL
#define FRAMEPIPE_UNROLL_SHORT _Pragma("GCC unroll 9")
#define FRAMEPIPE_KEEP_LOOP
#endif

namespace framepipe::kernels {

/// `N` neighbouring samples of one row, which a row kernel works on together.
template <typename T, int N>
struct Vec {
  T item[N];

  FRAMEPIPE_HD T& operator[](int i) { return item[i]; }
  FRAMEPIPE_HD const T& operator[](int i) const { return item[i]; }
};

/// The items `value_of(0)` to `value_of(N - 1)`.
template <typename T, int N, typename Function>
FRAMEPIPE_HD inline Vec<T, N> make_vec(const Function& value_of) {
  Vec<T, N> vec;
  FRAMEPIPE_UNROLL
  for (int i = 0; i < N; ++i) vec[i] = static_cast<T>(value_of(i));
  return vec;
}

/// `value` to the nearest code value, ties to even, saturated.
FRAMEPIPE_HD inline int to_code(float value, int max_value) {
  constexpr int kBiasBits = 0x4B400000;
  const int bits = bits_as<int>(value + kRoundingBias);
  return std::min((bits > kBiasBits ? bits : kBiasBits) - kBiasBits, max_value);
}

/// A Vec as it lies in memory. The GPU moves it in words of up to 16 bytes, which must be aligned.
template <typename T, int N>
struct alignas(std::gcd(sizeof(T) * N, 16)) StoredVec {
  T sample[N];

  FRAMEPIPE_HD static bool is_aligned(const T* address) {
    return reinterpret_cast<std::uintptr_t>(address) % alignof(StoredVec) == 0;
  }
};

/// Items `x` on of an array of `width`, whose last item repeats. The array needs no alignment.
template <typename V, int N, typename T>
FRAMEPIPE_HD inline Vec<V, N> load_vec(const T* row, int x, int width) {
  StoredVec<T, N> stored;
#ifdef __CUDA_ARCH__
  if (x + N > width || !StoredVec<T, N>::is_aligned(row + x))
    return make_vec<V, N>([&](int i) { return row[std::min(x + i, width - 1)]; });
  stored = *reinterpret_cast<const StoredVec<T, N>*>(row + x);
  return make_vec<V, N>([&](int i) { return stored.sample[i]; });
#else
  const T* start = row + std::min(x, width);
  if (x + N > width) {
    std::fill_n(stored.sample, N, row[width - 1]);
    std::copy(start, row + width, stored.sample);
    start = stored.sample;
  }
  Vec<V, N> vec;
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#pragma GCC ivdep  // or GCC fears that 8-bit samples overlap the Vec
#endif
  for (int i = 0; i < N; ++i) vec[i] = static_cast<V>(start[i]);
  return vec;
#endif
}

/// Writes the items that fall within the array.
template <typename T, typename V, int N>
FRAMEPIPE_HD inline void store_vec(T* row, int x, int width, const Vec<V, N>& vec) {
  StoredVec<T, N> stored;
  FRAMEPIPE_UNROLL
  for (int i = 0; i < N; ++i) stored.sample[i] = static_cast<T>(vec[i]);
#ifdef __CUDA_ARCH__
  if (x + N <= width && StoredVec<T, N>::is_aligned(row + x)) {
    *reinterpret_cast<StoredVec<T, N>*>(row + x) = stored;
    return;
  }
  FRAMEPIPE_UNROLL
  for (int i = 0; i < N; ++i) {
    if (x + i < width) row[x + i] = stored.sample[i];
  }
#else
  if (x + N <= width) {
    std::copy_n(stored.sample, N, row + x);
  } else if (x < width) {
    std::copy_n(stored.sample, width - x, row + x);
  }
#endif
}

/// One row of a plane, or of a region of one, read and written as by `load_vec` and `store_vec`.
///
/// The sample type is tested once for each Vec, which costs little and keeps the compiled code to
/// one copy for all depths.
class Row {
 public:
  FRAMEPIPE_HD Row(const Plane& plane, int frame, int y)
      : data_(plane.row<std::byte>(frame, y)),
        width_(plane.width),
        is_deep_(plane.type != SampleType::kU8) {}

  FRAMEPIPE_HD int sample(int x) const {
    return is_deep_ ? as<std::uint16_t>()[x] : as<std::uint8_t>()[x];
  }

  template <typename V, int N>
  FRAMEPIPE_HD Vec<V, N> load(int x) const {
    if (is_deep_) return load_vec<V, N>(as<std::uint16_t>(), x, width_);
    return load_vec<V, N>(as<std::uint8_t>(), x, width_);
  }

  template <int N>
  FRAMEPIPE_HD void store(int x, const Vec<int, N>& codes) const {
    if (is_deep_) {
      store_vec(as<std::uint16_t>(), x, width_, codes);
    } else {
      store_vec(as<std::uint8_t>(), x, width_, codes);
    }
  }

  template <int N>
  FRAMEPIPE_HD void store_rounded(int x, const Vec<float, N>& values, int max_value) const {
    store(x, make_vec<int, N>([&](int i) { return to_code(values[i], max_value); }));
  }

  /// For a kF32 plane.
  template <int N>
  FRAMEPIPE_HD Vec<float, N> load_floats(int x) const {
    return load_vec<float, N>(as<float>(), x, width_);
  }

  template <int N>
  FRAMEPIPE_HD void store_floats(int x, const Vec<float, N>& values) const {
    store_vec(as<float>(), x, width_, values);
  }

 private:
  template <typename T>
  FRAMEPIPE_HD T* as() const {
    return reinterpret_cast<T*>(data_);
  }

  std::byte* data_;
  int width_;
  bool is_deep_;
};

/// `sum += weight * term`, item by item.
template <int N>
FRAMEPIPE_HD inline void add_scaled(Vec<float, N>& sum, float weight, const Vec<float, N>& term) {
  FRAMEPIPE_UNROLL
  for (int i = 0; i < N; ++i) sum[i] += weight * term[i];
}

}  // namespace framepipe::kernels
