#include "decode/timeline/frame_clock.h"

#include <algorithm>
#include <utility>

#include "core/log.h"
#include "decode/demux/ticks.h"

namespace framepipe::decode {

FrameClock::FrameClock(const media::Recording& recording, const VideoTraits& video,
                       std::int64_t lead, std::optional<std::int64_t> declared_end)
    : recording_(recording), video_(video), lead_(lead), declared_end_(declared_end) {}

std::int64_t FrameClock::rising_pts(std::int64_t pts) {
  if (!last_pts_) return pts != AV_NOPTS_VALUE ? pts : video_.first_pts;
  if (pts == AV_NOPTS_VALUE) return std::min(*last_pts_ + video_.usual_duration(), 2 * kNever);
  if (pts > *last_pts_) return pts;
  if (!std::exchange(has_warned_, true)) {
    log::warn("{}: the timestamp of frame {} repeats or goes back, so it is nudged forward",
              recording_.path, next_index_);
  }
  return *last_pts_ + 1;
}

std::optional<Batch> FrameClock::push(Batch frame, std::int64_t least_index) {
  next_index_ = std::max(next_index_, least_index);
  FrameInfo& info = frame.frames.front();
  info.pts = rising_pts(info.pts);
  last_pts_ = info.pts;
  // This may not be the video's first frame, if that was skipped or lost.
  if (!first_pts_)
    first_pts_ = video_.can_skip_frames() ? std::min(info.pts, video_.first_pts) : info.pts;
  info.index = next_index_++;
  const std::int64_t elapsed = info.pts - *first_pts_;
  info.seconds = to_seconds(elapsed, video_.time_base);

  const Trim& trim = recording_.trim;
  if (elapsed < first_tick_at(trim.start_seconds, video_.time_base)) return std::nullopt;
  std::optional<Batch> before = release(info.pts);
  is_past_end_ =
      (trim.frames && frames_kept_ >= *trim.frames) ||
      (trim.duration_seconds &&
       elapsed >= first_tick_at(trim.start_seconds + *trim.duration_seconds, video_.time_base));
  if (is_past_end_) return before;
  if (frames_kept_++ == 0) origin_ = info.pts - lead_;
  const std::int64_t usual_end = info.pts + video_.usual_duration();
  held_ = std::move(frame);
  if (!recording_.is_live) return before;
  is_past_end_ = trim.frames && frames_kept_ >= *trim.frames;
  return release(usual_end);
}

std::optional<Batch> FrameClock::flush() {
  if (!held_) return std::nullopt;
  const FrameInfo& info = held_->frames.front();
  // The packet may have been one field of two.
  const bool is_known = info.duration > 0 && !video_.is_interlaced();
  const std::int64_t end = info.pts + (is_known ? info.duration : video_.usual_duration());
  // With B-frames and a variable rate, FFmpeg gives an MP4's packets a duration of one tick.
  return release(info.duration == 1 ? std::max(end, declared_end_.value_or(end)) : end);
}

std::optional<Batch> FrameClock::release(std::int64_t end) {
  if (!held_) return std::nullopt;
  FrameInfo& info = held_->frames.front();
  info.duration = end - info.pts;
  info.pts -= origin_;
  end_ = end;
  return std::exchange(held_, std::nullopt);
}

}  // namespace framepipe::decode
