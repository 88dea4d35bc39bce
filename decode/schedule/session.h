#pragma once

#include "decode/codec/decoder.h"
#include "decode/schedule/gop_queue.h"

namespace framepipe::decode {

/// Decodes runs from `queue` until there are no more. The decoder is made for the first of them.
///
/// It goes from one closed GOP straight on to its next, because a flush makes FFmpeg rebuild an
/// H.264 session on NVDEC, which costs more than the GOP. A run's last frames therefore come out
/// during the next run, and a label on each packet tells whose they are.
void run_session(GopQueue& queue, const VideoTraits& video, const DecoderFactory& make_decoder);

}  // namespace framepipe::decode
