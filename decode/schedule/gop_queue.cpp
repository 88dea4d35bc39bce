#include "decode/schedule/gop_queue.h"

#include <algorithm>
#include <utility>

namespace framepipe::decode {

void GopQueue::begin_run(bool starts_open) {
  const std::scoped_lock lock(mutex_);
  if (cancelled_) return;
  runs_.emplace_back().starts_open = starts_open;
  session_wakeup_.notify_all();
}

bool GopQueue::packets_are_full() const {
  return packets_ >= limits_.packets || packet_bytes_ >= limits_.packet_bytes;
}

void GopQueue::push_packet(av::Packet packet) {
  std::unique_lock lock(mutex_);
  reader_wakeup_.wait(lock, [this] { return cancelled_ || !packets_are_full(); });
  if (cancelled_) return;
  ++packets_;
  packet_bytes_ += packet->size;
  runs_.back().packets.push_back(std::move(packet));
  session_wakeup_.notify_all();
}

void GopQueue::end_packets() {
  const std::scoped_lock lock(mutex_);
  packets_ended_ = true;
  session_wakeup_.notify_all();
  consumer_wakeup_.notify_one();
}

std::optional<Run> GopQueue::claim_run(std::optional<Run> unfinished) {
  std::unique_lock lock(mutex_);
  session_wakeup_.wait(lock, [&] {
    const bool blocks_all = unfinished && unfinished->number == first_run_ && packets_are_full();
    return cancelled_ || packets_ended_ || next_unclaimed_ < end_run() || blocks_all;
  });
  if (cancelled_ || next_unclaimed_ == end_run()) return std::nullopt;
  Run run{next_unclaimed_++};
  run.starts_open = state_of(run).starts_open;
  return run;
}

av::Packet GopQueue::next_packet(Run run) {
  std::unique_lock lock(mutex_);
  std::deque<av::Packet>& packets = state_of(run).packets;
  session_wakeup_.wait(lock, [&] {
    return cancelled_ || !packets.empty() || packets_ended_ || run.number + 1 < end_run();
  });
  if (cancelled_ || packets.empty()) return nullptr;
  av::Packet packet = std::move(packets.front());
  packets.pop_front();
  --packets_;
  packet_bytes_ -= packet->size;
  reader_wakeup_.notify_one();
  return packet;
}

bool GopQueue::has_room_for_frame(Run run) {
  if (run.number == first_run_ && runs_.front().frames.size() < kFramesOfFirstRun) return true;
  return frames_ < limits_.frames &&
         std::none_of(runs_.begin(), runs_.begin() + (run.number - first_run_),
                      [](const RunState& earlier) { return earlier.wants_room; });
}

void GopQueue::push_frame(Run run, Decoded decoded) {
  std::unique_lock lock(mutex_);
  RunState& state = state_of(run);
  if (!has_room_for_frame(run)) {
    state.wants_room = true;
    session_wakeup_.wait(lock, [&] { return cancelled_ || has_room_for_frame(run); });
    state.wants_room = false;
    session_wakeup_.notify_all();
  }
  if (cancelled_) return;
  ++frames_;
  state.frames.push_back(std::move(decoded));
  if (run.number == first_run_) consumer_wakeup_.notify_one();
}

void GopQueue::finish_run(Run run) {
  const std::scoped_lock lock(mutex_);
  state_of(run).is_finished = true;
  consumer_wakeup_.notify_one();
}

std::optional<Decoded> GopQueue::next_frame() {
  std::unique_lock lock(mutex_);
  while (true) {
    consumer_wakeup_.wait(lock, [this] {
      if (runs_.empty()) return cancelled_ || packets_ended_;
      return cancelled_ || runs_.front().is_finished || !runs_.front().frames.empty();
    });
    if (failure_) std::rethrow_exception(failure_);
    if (cancelled_ || runs_.empty()) return std::nullopt;
    session_wakeup_.notify_all();
    if (std::deque<Decoded>& frames = runs_.front().frames; !frames.empty()) {
      Decoded decoded = std::move(frames.front());
      frames.pop_front();
      --frames_;
      return decoded;
    }
    runs_.pop_front();
    ++first_run_;
  }
}

void GopQueue::cancel() {
  const std::scoped_lock lock(mutex_);
  cancelled_ = true;
  reader_wakeup_.notify_all();
  session_wakeup_.notify_all();
  consumer_wakeup_.notify_all();
}

void GopQueue::fail(std::exception_ptr failure) {
  {
    const std::scoped_lock lock(mutex_);
    if (!failure_ && !cancelled_) failure_ = std::move(failure);
  }
  cancel();
}

bool GopQueue::is_cancelled() {
  const std::scoped_lock lock(mutex_);
  return cancelled_;
}

}  // namespace framepipe::decode
