#pragma once

#include <memory>

#include "decode/codec/decoder.h"
#include "decode/input.h"
#include "decode/opened_input.h"
#include "decode/schedule/packet_reader.h"

namespace framepipe::decode {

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
