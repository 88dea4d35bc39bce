#pragma once

#include <cstdint>

#include "decode/demux/demuxer.h"
#include "decode/video_traits.h"
#include "media/recording.h"

namespace framepipe::decode {

/// The ticks by which another track starts before the first frame. The outputs' timeline starts
/// that much earlier, so that none of it is lost.
std::int64_t lead_of_other_tracks(const Demuxer& demuxer, const VideoTraits& video);

Recording describe(Demuxer& demuxer, const VideoTraits& video, const InputOptions& options,
                   std::int64_t lead);

}  // namespace framepipe::decode
