#pragma once

#include <cstdint>

#include "decode/demux/entry_points.h"
#include "decode/schedule/segment_queue.h"

namespace framepipe::decode {

/// In packets, so that a stream of key frames is not dealt out one by one.
inline constexpr int kShortestSegment = 8;

/// Where the video may be cut into segments.
enum class Cuts { kNone, kClosedEntries, kAllEntries };

/// Cuts video packets into segments, so that each frame is shown by exactly one.
///
/// The frames that lead an open entry need both it and the GOP before. So the earlier segment takes
/// them, with a hidden copy of the entry, and the later segment does without them.
class Splitter {
 public:
  Splitter(SegmentQueue& queue, Cuts cuts) : queue_(queue), cuts_(cuts) {}

  void push(av::Packet packet, Entry entry);
  void finish();

 private:
  void begin_segment(av::Packet packet, Entry entry);
  void append(av::Packet packet);

  SegmentQueue& queue_;
  Cuts cuts_;
  std::int64_t segment_length_ = 0;
  av::Packet open_entry_;  ///< starts the next segment, once its leading frames have passed
  bool entry_was_lent_ = false;
};

}  // namespace framepipe::decode
