#include "decode/live/feed_clock.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "decode/demux/ticks.h"

namespace framepipe::decode {
namespace {

/// A step back of more seconds than this is a jump, and a shorter pause is the network's jitter.
constexpr double kFeedJitter = 0.25;

/// The most seconds by which a frame can be early, and still be on the same clock.
constexpr double kMostEarly = 10;

/// The most seconds that a sender puts between a track and the video, or reorders a frame by.
constexpr double kMostSkew = 3;

}  // namespace

FeedClock::FeedClock(AVRational time_base, std::int64_t usual_duration)
    : time_base_(time_base), usual_duration_(usual_duration) {}

std::int64_t FeedClock::ticks(double seconds) const {
  return std::llround(std::clamp<double>(seconds / av_q2d(time_base_), -kNever, kNever));
}

std::int64_t FeedClock::expected_at(double arrival) const {
  return std::max(ticks(arrival - least_lag_), *video_.due);
}

void FeedClock::mend_video(AVPacket& packet, double arrival) {
  const std::int64_t given = due_time(packet);
  if (given == AV_NOPTS_VALUE) return;
  // A spoilt time far ahead would leave no room for those of all the later frames.
  if (packet.pts != AV_NOPTS_VALUE && std::abs(packet.pts - given) > ticks(kMostSkew))
    packet.pts = given;
  const bool must_restart = std::exchange(must_restart_, false);
  if (video_.due) {
    const std::int64_t due = given + video_.offset;
    const std::int64_t expected = expected_at(arrival);
    if (must_restart || due < *video_.due - ticks(kFeedJitter) ||
        due > expected + ticks(kMostEarly)) {
      const std::int64_t next = *video_.due + usual_duration_;
      video_.offset = (expected - next > ticks(kFeedJitter) ? expected : next) - given;
      ++video_.piece;
    }
  }
  shift(packet, video_.offset);

  // The least lag may creep up, since the sender's clock may be slower than ours.
  constexpr double kMostDrift = 0.001;
  const double lag = arrival - to_seconds(due_time(packet), time_base_);
  least_lag_ =
      video_.due ? std::min(lag, least_lag_ + kMostDrift * (arrival - last_arrival_)) : lag;
  last_arrival_ = arrival;
  video_.due = due_time(packet);
}

bool FeedClock::mend_other(AVPacket& packet, AVRational time_base, double arrival) {
  if (due_time(packet) == AV_NOPTS_VALUE || !video_.due) return true;
  if (must_restart_) return false;
  Track& track = others_[packet.stream_index];
  const std::int64_t given = rescale(due_time(packet), time_base, time_base_);
  const auto is_near_video = [&](std::int64_t offset) {
    return given + offset >= *video_.due - ticks(kMostSkew) &&
           given + offset <= expected_at(arrival) + ticks(kMostSkew);
  };
  const auto goes_back = [&](std::int64_t offset, double slack) {
    return track.due && given + offset < *track.due - ticks(slack);
  };

  // A track crosses a jump a little before or after the video does. It takes the video's offset as
  // soon as that fits, so that they are in step, and until then it goes by its arrival.
  if (track.piece != video_.piece && is_near_video(video_.offset)) {
    if (goes_back(video_.offset, 0)) return false;
    track.offset = video_.offset;
    track.piece = video_.piece;
  } else if (!is_near_video(track.offset) || goes_back(track.offset, 2 * kFeedJitter)) {
    track.offset = std::max(expected_at(arrival), track.due.value_or(-kNever) + 1) - given;
  }
  track.due = given + track.offset;
  shift(packet, rescale(track.offset, time_base_, time_base));
  return true;
}

}  // namespace framepipe::decode
