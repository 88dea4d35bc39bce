#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>

#include "media/ffmpeg.h"

namespace framepipe::encode {

/// The packets that wait for a receiver. It never makes the writer wait and never grows past its
/// limits: it drops the oldest, and up to a key frame, so that what is left can be decoded.
///
/// The video is stream 0. It has no thread and no clock of its own.
class SendQueue {
 public:
  static constexpr double kMostSeconds = 1;
  static constexpr std::size_t kMostBytes = std::size_t{32} << 20;

  /// `now` is in seconds.
  void push(av::Packet packet, double now);

  bool empty() const { return items_.empty(); }
  av::Packet pop();

  /// Drops all that comes before a key frame, now or later, as a new receiver needs one first.
  void skip_to_key_frame();

  std::int64_t frames_dropped() const { return frames_dropped_; }

 private:
  struct Item {
    av::Packet packet;
    double queued = 0;
  };

  void drop(const AVPacket& packet) { frames_dropped_ += packet.stream_index == 0 ? 1 : 0; }

  std::deque<Item> items_;
  std::size_t bytes_ = 0;
  bool needs_key_ = false;
  std::int64_t frames_dropped_ = 0;
};

}  // namespace framepipe::encode
