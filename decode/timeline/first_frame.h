#pragma once

// A capture can start anywhere in a GOP. What decoders make of that differs by codec and by FFmpeg
// release, so it is settled here, once, and all that counts frames or packets starts at one place.

#include <cstdint>
#include <optional>

#include "decode/demux/demuxer.h"
#include "decode/video_traits.h"

namespace framepipe::decode {

/// Has `demuxer` leave out the coming video up to the first frame that decodes whole, and warns if
/// there was any. Call at the start of the input, and after a join. Of `video`, it needs only the
/// codec and the time base.
void skip_to_first_frame(Demuxer& demuxer, const VideoTraits& video);

/// The earliest time among the coming packets that will be shown; empty if they have no times.
std::optional<std::int64_t> find_first_pts(Demuxer& demuxer);

}  // namespace framepipe::decode
