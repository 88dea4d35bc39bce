#pragma once

#include <latch>
#include <mutex>
#include <optional>
#include <stop_token>

#include "core/stopwatch.h"
#include "decode/codec/decoder.h"
#include "decode/schedule/decoder_pool.h"
#include "decode/schedule/segment_queue.h"

namespace framepipe::decode {

/// Lets the sessions of one input open one at a time. The driver makes them one at a time anyway,
/// and this way the first are at work, on the first segments, while the rest open.
struct SessionGate {
  std::mutex opening;
  int sessions_opened = 0;
  /// Closing one holds up every other user of the GPU, so they close only once this is counted
  /// down. The last frames are then done with.
  std::latch closing{1};
  std::optional<DecoderPool::Borrower> borrower;  ///< if the decoders come from a pool
  std::stop_source cancelled;                     ///< ends a wait for the pool
  Stopwatch clock;                                ///< since decoding began, for the debug log
};

/// Decodes segments from `queue` until there are no more. It opens its decoder only once it
/// has claimed a segment.
///
/// It goes from one segment straight on to the next, unless that starts with an open GOP, because a
/// flush makes FFmpeg rebuild an H.264 session on NVDEC, which costs more than the GOP. A segment's
/// last frames therefore come out during the next segment, and each packet's `gop_start`, with
/// which it is labelled, tells whose they are.
///
/// A decoder from a pool goes from one input on to the next in the same way, unless it met damage.
void run_session(SegmentQueue& queue, SessionGate& gate, const VideoTraits& video,
                 const DecoderFactory& make_decoder);

}  // namespace framepipe::decode
