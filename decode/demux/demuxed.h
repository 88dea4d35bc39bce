#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "media/ffmpeg.h"

namespace framepipe::decode {

/// The result of one read: a packet, a description of damage, or both.
struct Demuxed {
  av::Packet packet;
  std::string fault;
  bool follows_join = false;          ///< a video packet that is the first of another recording
  bool follows_jump = false;          ///< a video packet at which the clock jumped
  std::optional<int> picture_number;  ///< as PictureOrder gives it, for the ClockMender

  // These are for a live feed.
  double arrival = 0;               ///< in `steady_seconds`
  std::int64_t frames_dropped = 0;  ///< just before this video packet
  bool ends_feed = false;           ///< the fault is why no more will come
};

}  // namespace framepipe::decode
