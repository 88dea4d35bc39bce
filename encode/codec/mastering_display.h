#pragma once

extern "C" {
#include <libavutil/mastering_display_metadata.h>
}

#include <array>
#include <cmath>
#include <cstdint>

namespace framepipe::encode {

/// A mastering display in the order and units of H.264's and HEVC's message (H.265, D.3.28).
struct MasteringDisplayCodes {
  explicit MasteringDisplayCodes(const AVMasteringDisplayMetadata& display)
      : most_luminance(std::llround(av_q2d(display.max_luminance) * 10000)),
        least_luminance(std::llround(av_q2d(display.min_luminance) * 10000)) {
    int next = 0;
    for (const AVRational* point : {display.display_primaries[1], display.display_primaries[2],
                                    display.display_primaries[0], display.white_point}) {
      for (const AVRational value : {point[0], point[1]})
        coordinates[next++] = std::llround(av_q2d(value) * 50000);
    }
  }

  std::array<std::int64_t, 8> coordinates{};  ///< x and y of green, blue, red and white
  std::int64_t most_luminance;
  std::int64_t least_luminance;
};

}  // namespace framepipe::encode
