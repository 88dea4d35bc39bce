#pragma once

#include <string>

#include "media/ffmpeg.h"

namespace framepipe::decode {

/// The result of one read: a packet, a description of damage, or both.
struct Demuxed {
  av::Packet packet;
  std::string fault;
  bool follows_join = false;  ///< a video packet that is the first of another recording
};

}  // namespace framepipe::decode
