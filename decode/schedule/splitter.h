#pragma once

#include <cstdint>

#include "decode/demux/entry_points.h"
#include "decode/schedule/gop_queue.h"

namespace framepipe::decode {

/// In packets, so that a stream of key frames is not dealt out one by one.
inline constexpr int kShortestRun = 8;

/// Where the video may be cut into runs.
enum class Cuts { kNone, kClosedEntries, kAllEntries };

/// Cuts video packets into runs, so that each frame is shown by exactly one.
///
/// The frames that lead an open entry need both it and the GOP before. So the earlier run takes
/// them, with a hidden copy of the entry, and the later run does without them.
class Splitter {
 public:
  Splitter(GopQueue& queue, Cuts cuts) : queue_(queue), cuts_(cuts) {}

  void push(av::Packet packet, Entry entry);
  void finish();

 private:
  void begin_run(av::Packet packet, Entry entry);
  void append(av::Packet packet);

  GopQueue& queue_;
  Cuts cuts_;
  std::int64_t run_length_ = 0;
  av::Packet open_entry_;  ///< starts the next run, once its leading frames have passed
  bool entry_was_lent_ = false;
};

}  // namespace framepipe::decode
