#pragma once

#include <cmath>
#include <numeric>
#include <span>

namespace framepipe::kernels {

inline double sum_of(std::span<const double> weights) {
  return std::accumulate(weights.begin(), weights.end(), 0.0);
}

inline double sum_of_magnitudes(std::span<const double> weights) {
  double sum = 0;
  for (const double weight : weights) sum += std::abs(weight);
  return sum;
}

}  // namespace framepipe::kernels
