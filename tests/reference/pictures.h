#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>

#include "tests/reference/image.h"

namespace framepipe::reference {

/// The same numbers from every standard library, which its distributions do not promise.
class Random {
 public:
  explicit Random(std::uint32_t seed) : engine_(seed) {}

  /// From `least` to `most`, both included.
  int between(int least, int most) {
    return least + static_cast<int>(engine_() % static_cast<std::uint32_t>(most - least + 1));
  }

  double real(double least, double most) {
    return least + (most - least) * static_cast<double>(engine_()) / std::mt19937::max();
  }

  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[between(0, static_cast<int>(choices.size()) - 1)];
  }

 private:
  std::mt19937 engine_;
};

enum class Content : std::uint8_t {
  kNoise,    ///< over every code value
  kScene,    ///< slopes and edges, with a little noise
  kExtreme,  ///< only 0 and the greatest value
  kFlat,
  kSky,     ///< flat but for one sample in a hundred
  kBright,  ///< noise in the top sixteenth of the range
  kDark,
};

const char* name_of(Content content);

Image make_picture(Content content, int width, int height, int depth, Random& random);

}  // namespace framepipe::reference
