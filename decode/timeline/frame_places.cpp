#include "decode/timeline/frame_places.h"

#include <algorithm>

#include "decode/demux/ticks.h"

namespace framepipe::decode {

void FramePlaces::add(const AVPacket& frame) {
  constexpr std::size_t kDeepestReordering = 32;  // in fields
  const std::int64_t due = due_time(frame);
  if (due == AV_NOPTS_VALUE) return;
  last_position_ = std::max(last_position_, frame.pos);  // frames may share a packet of the file
  open_positions_.push_back(last_position_);
  open_times_.insert(frame.pts != AV_NOPTS_VALUE ? frame.pts : due);
  // No later frame is shown before this one is decoded.
  while (!open_times_.empty() &&
         (*open_times_.begin() <= due || open_times_.size() > kDeepestReordering)) {
    settle_next();
  }
}

void FramePlaces::finish() {
  while (!open_times_.empty()) settle_next();
  is_finished_ = true;
}

void FramePlaces::settle_next() {
  // A packet of unstated length comes out only when its track's next begins.
  constexpr std::size_t kMostRemembered = 4096;
  settled_.push_back({open_positions_.front(), open_times_.extract(open_times_.begin()).value()});
  open_positions_.pop_front();
  if (settled_.size() > kMostRemembered) settled_.pop_front();
}

std::optional<std::int64_t> FramePlaces::time_at(std::int64_t position) const {
  const auto next = std::partition_point(settled_.begin(), settled_.end(), [&](const Place& place) {
    return place.position < position;
  });
  if (next != settled_.end()) return next->time;
  return is_finished_ && !settled_.empty() ? std::optional(settled_.back().time) : std::nullopt;
}

}  // namespace framepipe::decode
