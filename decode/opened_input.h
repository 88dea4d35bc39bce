#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>

#include "decode/demux/demuxer.h"
#include "decode/input.h"
#include "decode/live/feed.h"
#include "decode/video_traits.h"

namespace framepipe::decode {

/// An open input, with all that its header and its first frame tell about it.
struct OpenedInput {
  /// Throws an Error that gives the cause, without the path.
  explicit OpenedInput(const InputOptions& options);

  std::stop_token stop;
  std::unique_ptr<Demuxer> own_demuxer;
  Demuxer& demuxer;
  VideoTraits video;
  std::int64_t lead = 0;  ///< from 0 on the outputs' timeline to the first frame, in ticks
  media::Recording recording;
  bool is_spent = false;  ///< a source has started to read it
  /// Null unless the input is live. It then reads the demuxer, and nothing else may.
  std::unique_ptr<Feed> feed;
};

}  // namespace framepipe::decode
