#pragma once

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
};

}  // namespace framepipe::decode
