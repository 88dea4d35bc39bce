#include "tests/reference/pictures.h"

#include <cmath>

namespace framepipe::reference {

const char* name_of(Content content) {
  constexpr const char* kNames[] = {"noise", "scene", "extreme", "flat", "sky", "bright", "dark"};
  return kNames[static_cast<int>(content)];
}

Image make_picture(Content content, int width, int height, int depth, Random& random) {
  const int most = (1 << depth) - 1;
  const int level = random.between(0, most);
  const auto sample = [&](int x, int y) {
    switch (content) {
      case Content::kNoise:
        return random.between(0, most);
      case Content::kScene: {
        const double slope = std::abs((x + 2 * y + level) % 600 - 300) / 300.0;
        const int patch = (x / 37 + y / 23) % 3;
        return static_cast<int>(most *
                                (0.1 + 0.5 * slope + 0.12 * patch + random.real(-0.03, 0.03)));
      }
      case Content::kExtreme:
        return most * random.between(0, 1);
      case Content::kFlat:
        return level;
      case Content::kSky:
        return random.between(0, 99) == 0 ? random.between(0, most) : level;
      case Content::kBright:
        return most - random.between(0, most / 16);
      case Content::kDark:
        break;
    }
    return random.between(0, most / 16);
  };
  return generate(width, height, sample);
}

}  // namespace framepipe::reference
