#pragma once

#include "decode/inventory/findings.h"
#include "media/ffmpeg.h"

namespace framepipe::decode {

/// Adds to `findings` what a packet of the main video holds that its decoder passes over: side
/// data, further layers, and the messages of H.264, HEVC, MPEG-2 and AV1. What the decoder hands on
/// with a frame is left for the outputs to keep or name.
void survey_packet(const AVPacket& packet, const AVCodecParameters& codec, Findings& findings);

}  // namespace framepipe::decode
