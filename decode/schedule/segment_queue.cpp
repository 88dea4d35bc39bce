#include "decode/schedule/segment_queue.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/stopwatch.h"

namespace framepipe::decode {

void SegmentQueue::begin_segment(bool starts_open) {
  std::unique_lock lock(mutex_);
  reader_wakeup_.wait(lock, [this] { return cancelled_ || !packets_are_full(); });
  if (cancelled_) return;
  segments_.emplace_back().starts_open = starts_open;
  session_wakeup_.notify_all();
}

bool SegmentQueue::packets_are_full() const {
  return packets_ >= limits_.packets || packet_bytes_ >= limits_.packet_bytes;
}

void SegmentQueue::push_packet(Coded coded) {
  std::unique_lock lock(mutex_);
  reader_wakeup_.wait(lock, [this] { return cancelled_ || !packets_are_full(); });
  if (cancelled_) return;
  ++packets_;
  packet_bytes_ += coded.packet->size;
  segments_.back().packets.push_back(std::move(coded));
  session_wakeup_.notify_all();
}

void SegmentQueue::end_packets() {
  const std::scoped_lock lock(mutex_);
  packets_ended_ = true;
  session_wakeup_.notify_all();
  consumer_wakeup_.notify_one();
}

std::optional<Segment> SegmentQueue::claim_segment(std::optional<Segment> unfinished) {
  std::unique_lock lock(mutex_);
  session_wakeup_.wait(lock, [&] {
    const bool blocks_all =
        unfinished && unfinished->number == first_segment_ && packets_are_full();
    return cancelled_ || packets_ended_ || next_unclaimed_ < end_segment() || blocks_all;
  });
  if (cancelled_ || next_unclaimed_ == end_segment()) return std::nullopt;
  Segment segment{next_unclaimed_++};
  segment.starts_open = state_of(segment).starts_open;
  return segment;
}

std::optional<Coded> SegmentQueue::next_packet(Segment segment) {
  std::unique_lock lock(mutex_);
  std::deque<Coded>& packets = state_of(segment).packets;
  session_wakeup_.wait(lock, [&] {
    return cancelled_ || !packets.empty() || packets_ended_ || segment.number + 1 < end_segment();
  });
  if (cancelled_ || packets.empty()) return std::nullopt;
  Coded coded = std::move(packets.front());
  packets.pop_front();
  --packets_;
  packet_bytes_ -= coded.packet->size;
  reader_wakeup_.notify_one();
  return coded;
}

bool SegmentQueue::has_room_for_frame(Segment segment) {
  if (segment.number == first_segment_ && segments_.front().frames.size() < kFramesOfFirstSegment)
    return true;
  return frames_ < limits_.frames &&
         std::none_of(segments_.begin(), segments_.begin() + (segment.number - first_segment_),
                      [](const SegmentState& earlier) { return earlier.wants_room; });
}

void SegmentQueue::push_frame(Segment segment, Decoded decoded) {
  std::unique_lock lock(mutex_);
  SegmentState& state = state_of(segment);
  if (!has_room_for_frame(segment)) {
    state.wants_room = true;
    session_wakeup_.wait(lock, [&] { return cancelled_ || has_room_for_frame(segment); });
    state.wants_room = false;
    session_wakeup_.notify_all();
  }
  if (cancelled_) return;
  ++frames_;
  state.frames.push_back(std::move(decoded));
  if (segment.number == first_segment_) consumer_wakeup_.notify_one();
}

void SegmentQueue::finish_segment(Segment segment) {
  const std::scoped_lock lock(mutex_);
  state_of(segment).is_finished = true;
  consumer_wakeup_.notify_one();
}

/// Waits for a frame, the end or a cancellation. False if `deadline` comes first.
bool SegmentQueue::wait_for_frame(std::unique_lock<std::mutex>& lock, double deadline) {
  const auto has_news = [this] {
    if (segments_.empty()) return cancelled_ || packets_ended_;
    return cancelled_ || segments_.front().is_finished || !segments_.front().frames.empty();
  };
  while (consumer_wakeup_.wait_until(lock, steady_time(deadline), has_news)) {
    if (cancelled_ || segments_.empty() || !segments_.front().frames.empty()) return true;
    segments_.pop_front();
    ++first_segment_;
    session_wakeup_.notify_all();
  }
  return false;
}

bool SegmentQueue::has_frame_by(double deadline) {
  std::unique_lock lock(mutex_);
  return wait_for_frame(lock, deadline);
}

std::optional<Decoded> SegmentQueue::next_frame() {
  std::unique_lock lock(mutex_);
  wait_for_frame(lock, std::numeric_limits<double>::infinity());
  if (failure_) std::rethrow_exception(failure_);
  if (cancelled_ || segments_.empty()) return std::nullopt;
  session_wakeup_.notify_all();
  std::deque<Decoded>& frames = segments_.front().frames;
  Decoded decoded = std::move(frames.front());
  frames.pop_front();
  --frames_;
  return decoded;
}

void SegmentQueue::cancel() {
  const std::scoped_lock lock(mutex_);
  cancelled_ = true;
  reader_wakeup_.notify_all();
  session_wakeup_.notify_all();
  consumer_wakeup_.notify_all();
}

void SegmentQueue::fail(std::exception_ptr failure) {
  {
    const std::scoped_lock lock(mutex_);
    if (!failure_ && !cancelled_) failure_ = std::move(failure);
  }
  cancel();
}

bool SegmentQueue::is_cancelled() {
  const std::scoped_lock lock(mutex_);
  return cancelled_;
}

}  // namespace framepipe::decode
