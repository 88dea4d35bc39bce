#pragma once

#include <memory>

#include "encode/codec/ffmpeg_encoder.h"

namespace framepipe {

/// Feeds `codec` from host memory, with no copy if the codec makes its own.
std::unique_ptr<FrameFeed> make_host_feed(const AVCodec& codec, const FrameFormat& format);

}  // namespace framepipe
