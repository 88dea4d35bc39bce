#pragma once

#include <cmath>
#include <cstring>
#include <numbers>

#include "core/numeric.h"

/// Arithmetic for row kernels, in forms that are one or two instructions on the GPU, and that the
/// CPU's compiler turns into vector code, which it does not do with the C library's.
namespace framepipe::kernels {

FRAMEPIPE_HD inline float least(float a, float b) {
#ifdef __CUDA_ARCH__
  return fminf(a, b);
#else
  return a < b ? a : b;
#endif
}

FRAMEPIPE_HD inline float most(float a, float b) {
#ifdef __CUDA_ARCH__
  return fmaxf(a, b);
#else
  return a > b ? a : b;
#endif
}

/// `value` clamped to 0 to 1.
FRAMEPIPE_HD inline float saturate(float value) {
#ifdef __CUDA_ARCH__
  return __saturatef(value);
#else
  return least(most(value, 0), 1);
#endif
}

FRAMEPIPE_HD inline float quotient(float a, float b) {
#ifdef __CUDA_ARCH__
  return __fdividef(a, b);
#else
  return a / b;
#endif
}

/// Rises from 0 at `from` to 1 at `to`, with no corner at either.
FRAMEPIPE_HD inline float smoothstep(float from, float to, float value) {
  const float t = saturate((value - from) * (1 / (to - from)));
  return t * t * (3 - 2 * t);
}

/// The biweight: a bell that is 1 at a distance of 0, and 0 from `radius` on.
FRAMEPIPE_HD inline float bell(float squared_distance, float radius) {
  const float t = most(1 - squared_distance * (1 / (radius * radius)), 0);
  return t * t;
}

struct WeightedMean {
  float sum = 0;
  float weight = 0;

  FRAMEPIPE_HD void add(float value, float its_weight) {
    sum += its_weight * value;
    weight += its_weight;
  }

  FRAMEPIPE_HD void merge(const WeightedMean& other, float scale) {
    sum += scale * other.sum;
    weight += scale * other.weight;
  }

  /// 0 if nothing has any weight.
  FRAMEPIPE_HD float get() const { return weight > 0 ? sum / weight : 0; }
};

template <typename To, typename From>
FRAMEPIPE_HD inline To bits_as(From from) {
  To to;
  std::memcpy(&to, &from, sizeof to);
  return to;
}

/// Adding this to a float leaves the nearest whole number, ties to even, in its low bits. That is
/// quicker than a conversion on both back ends.
inline constexpr float kRoundingBias = 0x1.8p23F;

/// For a `value` of 0 to 65535. Ties go to even.
FRAMEPIPE_HD inline unsigned nearest_whole(float value) {
  return bits_as<unsigned>(value + kRoundingBias) & 0xFFFFU;
}

/// A position among evenly spaced nodes: the node at or before it, and the way to the next.
struct Span {
  unsigned index;
  float share;
};

/// A whole `position` above 0 may come as the end of the span before it.
FRAMEPIPE_HD inline Span span_at(float position) {
  const float middle = position - 0.5F;
  return {nearest_whole(middle), position - ((middle + kRoundingBias) - kRoundingBias)};
}

/// To about six digits, for a `base` of at least 1e-30 and an `exponent` of 0 to 1.
FRAMEPIPE_HD inline float power(float base, float exponent) {
#ifdef __CUDA_ARCH__
  // Unlike __powf, these spend no instructions on denormals.
  float result = 0;
  asm("lg2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(base));
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(result * exponent));
  return result;
#else
  constexpr float kLn2 = std::numbers::ln2_v<float>;
  constexpr int kOctave = 1 << 23;
  const int octaves = (bits_as<int>(base) - bits_as<int>(std::numbers::sqrt2_v<float> / 2)) >> 23;
  const auto mantissa = bits_as<float>(bits_as<int>(base) - octaves * kOctave);
  const float t = (mantissa - 1) / (mantissa + 1);
  const float log = 2 * t * (1 + t * t * (1.0F / 3 + t * t * (1.0F / 5 + t * t * (1.0F / 7))));

  const float result_octaves = exponent * static_cast<float>(octaves);
  const int whole = bits_as<int>(result_octaves + kRoundingBias) - bits_as<int>(kRoundingBias);
  const float f = (result_octaves - static_cast<float>(whole)) * kLn2 + exponent * log;
  const float tail = 1.0F / 24 + f * (1.0F / 120 + f * (1.0F / 720 + f * (1.0F / 5040)));
  const float exp = 1 + f * (1 + f * (1.0F / 2 + f * (1.0F / 6 + f * tail)));
  return bits_as<float>(bits_as<int>(exp) + whole * kOctave);
#endif
}

}  // namespace framepipe::kernels
