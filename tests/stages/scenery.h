#pragma once

#include <cmath>
#include <vector>

#include "tests/reference/pictures.h"

namespace framepipe::test {

/// Endless 8-bit ground with detail at every scale, as a camera sees it from above.
class Scenery {
 public:
  /// The samples have about this mean and deviation.
  Scenery(std::uint32_t seed, double mean, double deviation) : mean_(mean) {
    constexpr int kWaves = 12;
    reference::Random random(seed);
    for (int i = 0; i < kWaves; ++i) {
      const double frequency = 0.02 * std::pow(1.4, i);
      const double direction = random.real(0, 6.28);
      waves_.push_back({frequency * std::cos(direction), frequency * std::sin(direction),
                        random.real(0, 6.28), deviation * std::sqrt(2.0 / kWaves)});
    }
  }

  double at(double x, double y) const {
    double value = mean_;
    for (const Wave& wave : waves_)
      value += wave.amplitude * std::sin(wave.per_x * x + wave.per_y * y + wave.phase);
    return value;
  }

  reference::Image view(int width, int height, double left = 0) const {
    const auto sample = [&](int x, int y) { return at(x + left, y); };
    return rounded(saturated(reference::generate(width, height, sample), 255));
  }

 private:
  struct Wave {
    double per_x;
    double per_y;
    double phase;
    double amplitude;
  };

  double mean_;
  std::vector<Wave> waves_;
};

}  // namespace framepipe::test
