#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <string>

#include "core/batch.h"
#include "media/ffmpeg.h"

namespace framepipe::decode {

/// A packet for a session.
struct Coded {
  av::Packet packet;
  /// How many frames are shown before the last entry that is not shown after this packet's frame.
  /// By it, frames keep their numbers when an earlier GOP has lost some.
  std::int64_t gop_start = 0;
  double arrival = 0;  ///< as FrameInfo's
};

/// A session's result: a frame with the input's own times, a description of damage, or both.
struct Decoded {
  std::optional<Batch> frame;
  std::string fault;
  bool was_resized = false;
  std::int64_t gop_start = 0;  ///< that of the frame's packet
};

/// One or more whole GOPs, which one session decodes. Segments are numbered in the input's order.
struct Segment {
  std::intptr_t number = 0;
  bool starts_open = false;  ///< its first packet is an open entry, or the first after a join
};

struct QueueLimits {
  std::size_t packets = 0;
  std::size_t packet_bytes = 0;
  /// Frames that wait for their turn. The oldest segment may hold kFramesOfFirstSegment even when
  /// this is reached, so that the consumer is never starved.
  std::size_t frames = 0;
};

/// Joins one packet reader, any number of decoder sessions and one consumer. The reader adds
/// packets a segment at a time, each session claims whole segments, and the consumer gets the
/// frames in the input's order. QueueLimits bounds both the packets and the frames that wait.
class SegmentQueue {
 public:
  static constexpr std::size_t kFramesOfFirstSegment = 2;

  explicit SegmentQueue(QueueLimits limits) : limits_(limits) {}

  // For the reader.
  /// Waits for room for its first packet. A session that claimed it sooner would wait for that, and
  /// meanwhile hold back the frames that the others wait for.
  void begin_segment(bool starts_open);
  /// Waits for room. Once cancelled, it drops the packet.
  void push_packet(Coded coded);
  void end_packets();

  // For sessions.
  /// Waits for a segment that no session has. Empty if none will come, or if none can come until
  /// the caller finishes `unfinished`, whose last frames are still inside its decoder.
  std::optional<Segment> claim_segment(std::optional<Segment> unfinished);
  /// Empty at the end of the segment.
  std::optional<Coded> next_packet(Segment segment);
  /// Waits for room, which goes to the earliest segment that wants it.
  void push_frame(Segment segment, Decoded decoded);
  void finish_segment(Segment segment);

  /// For the consumer. Empty at the end and once cancelled; throws what `fail` was given.
  std::optional<Decoded> next_frame();
  /// True if `next_frame` would not wait. It waits for that until `deadline`, in `steady_seconds`.
  bool has_frame_by(double deadline);

  /// Ends every wait, for good.
  void cancel();
  void fail(std::exception_ptr failure);
  bool is_cancelled();

 private:
  struct SegmentState {
    bool starts_open = false;
    bool wants_room = false;
    bool is_finished = false;
    std::deque<Coded> packets;
    std::deque<Decoded> frames;
  };

  SegmentState& state_of(Segment segment) { return segments_[segment.number - first_segment_]; }
  std::intptr_t end_segment() const { return first_segment_ + std::ssize(segments_); }
  bool wait_for_frame(std::unique_lock<std::mutex>& lock, double deadline);
  bool packets_are_full() const;
  bool has_room_for_frame(Segment segment);

  const QueueLimits limits_;
  std::mutex mutex_;
  std::condition_variable reader_wakeup_;
  std::condition_variable session_wakeup_;
  std::condition_variable consumer_wakeup_;
  std::deque<SegmentState> segments_;
  std::intptr_t first_segment_ = 0;
  std::intptr_t next_unclaimed_ = 0;
  std::size_t packets_ = 0;
  std::size_t packet_bytes_ = 0;
  std::size_t frames_ = 0;
  bool packets_ended_ = false;
  bool cancelled_ = false;
  std::exception_ptr failure_;
};

}  // namespace framepipe::decode
