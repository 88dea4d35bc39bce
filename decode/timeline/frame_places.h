#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <set>

#include "media/ffmpeg.h"

namespace framepipe::decode {

/// Gives a time to a place in the file, for packets that have none, such as asynchronous KLV. Such
/// a packet belongs to the frame that is stored after it. Its place in the demuxer's order says
/// little, because a frame comes out only once the next has begun.
///
/// Where frames are stored out of order, the place before the Nth that is stored has the time of
/// the Nth that is shown, so that later places never have earlier times.
class FramePlaces {
 public:
  /// Takes each packet of the video, in order.
  void add(const AVPacket& frame);

  /// Says that there are no more.
  void finish();

  /// Empty until enough frames have come. A place after the last frame has that frame's time.
  std::optional<std::int64_t> time_at(std::int64_t position) const;

 private:
  struct Place {
    std::int64_t position = 0;
    std::int64_t time = 0;
  };

  void settle_next();

  std::deque<Place> settled_;  ///< the latest only
  std::deque<std::int64_t> open_positions_;
  std::multiset<std::int64_t> open_times_;
  std::int64_t last_position_ = -1;
  bool is_finished_ = false;
};

}  // namespace framepipe::decode
