#pragma once

#include <memory>
#include <stop_token>

#include "decode/codec/decoder.h"
#include "decode/demux/demuxer.h"
#include "decode/input.h"
#include "decode/schedule/splitter.h"
#include "decode/video_traits.h"

namespace framepipe::decode {

/// An input, and all that opening it has shown.
struct OpenedInput {
  /// Throws an Error that gives the cause, without the path.
  explicit OpenedInput(const InputOptions& options);

  std::stop_token stop;
  Demuxer demuxer;
  VideoTraits video;
  std::int64_t lead = 0;  ///< from 0 on the outputs' timeline to the first frame, in ticks
  Recording recording;
  bool is_spent = false;  ///< a source has started to read it
};

/// How an input is to be decoded.
struct Strategy {
  DecoderPlan plan;
  DecoderFactory make_decoder;
  int sessions = 1;
  Cuts cuts = Cuts::kNone;
  QueueLimits limits;
};

/// Frames that a source holds beside its queue and its sessions: the one whose duration is not yet
/// known, and the next.
inline constexpr int kFramesInSource = 2;

/// Runs a thread that reads and one for each session, from its first `next` on.
std::unique_ptr<FrameSource> make_source(OpenedInput& input, Strategy strategy,
                                         PacketHandler on_packet);

}  // namespace framepipe::decode
