#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "media/ffmpeg.h"

namespace framepipe::decode {

/// Puts a live feed's packets on one timeline, though its sender's clock may wrap round, jump, or
/// start afresh. Unlike the ClockMender it never reads ahead: it goes by when the packets arrive.
/// So a pause in the feed stays a gap of the same length.
///
/// Every `arrival` is in `steady_seconds`.
class FeedClock {
 public:
  /// These are the video's.
  FeedClock(AVRational time_base, std::int64_t usual_duration);

  /// Says that the coming packets have a clock of their own, as on a new connection.
  void restart() { must_restart_ = true; }

  void mend_video(AVPacket& packet, double arrival);

  /// For a packet of any other track. False if it has no place, as it would overlap the one before.
  bool mend_other(AVPacket& packet, AVRational time_base, double arrival);

 private:
  // Times are in the video's time base, and are mended.

  struct Track {
    std::optional<std::int64_t> due;
    std::int64_t offset = 0;
    int piece = 0;  ///< the last whose offset it took
  };

  std::int64_t ticks(double seconds) const;

  /// Where the video's clock would be at `arrival`, had it run on.
  std::int64_t expected_at(double arrival) const;

  const AVRational time_base_;
  const std::int64_t usual_duration_;
  Track video_;  ///< its `piece` counts the jumps
  std::map<int, Track> others_;
  bool must_restart_ = false;
  double last_arrival_ = 0;
  double least_lag_ = 0;  ///< of late, in seconds from a frame's time to its arrival
};

}  // namespace framepipe::decode
