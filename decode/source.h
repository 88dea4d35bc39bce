#pragma once

#include <functional>
#include <memory>

#include "decode/codec/decoder.h"
#include "decode/input.h"
#include "decode/opened_input.h"
#include "decode/schedule/decoder_pool.h"
#include "decode/schedule/packet_reader.h"

namespace framepipe::decode {

/// How an input is to be decoded.
struct Strategy {
  DecoderPlan plan;
  DecoderFactory make_decoder;
  /// If set, a session runs this and needs no `make_decoder`.
  std::function<void(SegmentQueue&)> own_session;
  /// If set, corrects the plan by what the sessions have done so far.
  std::function<void(DecoderPlan&)> amend_plan;
  int sessions = 1;
  Cuts cuts = Cuts::kNone;
  QueueLimits limits;
  /// If set, each session borrows its decoder there, and so fewer of them may get to work.
  DecoderPool* pool = nullptr;
  DecoderOrder order;
};

/// The frames that a source holds outside its queue and its sessions. A frame's duration is known
/// only when the next arrives, so there are two.
inline constexpr int kFramesInSource = 2;

/// The source's first `next` starts its threads: one that reads packets, and one for each session.
std::unique_ptr<FrameSource> make_source(OpenedInput& input, Strategy strategy,
                                         media::PacketHandler on_packet);

}  // namespace framepipe::decode
