#pragma once

#ifdef __CUDACC__
#define FRAMEPIPE_HD __host__ __device__
#else
#define FRAMEPIPE_HD
#endif

namespace framepipe {

template <typename T>
FRAMEPIPE_HD constexpr T ceil_div(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <typename T>
FRAMEPIPE_HD constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

struct Rational {
  int num = 0;
  int den = 1;

  double value() const { return static_cast<double>(num) / den; }
  bool operator==(const Rational&) const = default;
};

}  // namespace framepipe
