#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "media/ffmpeg.h"

namespace framepipe::decode {

/// A transport stream's clock starts again where two recordings were joined. This moves each later
/// piece to follow the one before, by one offset for all its tracks, so that they stay in step.
class SpliceMender {
 public:
  void mend(AVPacket& packet, AVRational time_base);

 private:
  struct TrackClock {
    std::size_t piece = 0;
    std::int64_t last = 0;
  };

  // All times are in microseconds.
  std::map<int, TrackClock> tracks_;
  std::vector<std::int64_t> piece_offsets_{0};
  std::int64_t end_ = INT64_MIN;
};

}  // namespace framepipe::decode
