#include "decode/live/backlog.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace framepipe::decode {
namespace {

std::size_t waiting_bytes(const Demuxed& item) {
  return sizeof item + (item.packet ? sizeof(AVPacket) + item.packet->size : 0);
}

/// No later frame could be decoded without such a packet.
bool brings_parameters(const AVPacket& packet) {
  return av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, nullptr) != nullptr;
}

}  // namespace

Backlog::Backlog(int video, double seconds_per_frame, double most_wait)
    : video_(video), seconds_per_frame_(seconds_per_frame), most_wait_(most_wait) {}

bool Backlog::is_video(const Demuxed& item) const {
  return item.packet && item.packet->stream_index == video_;
}

bool Backlog::is_key(const Demuxed& item) const {
  return is_video(item) && (item.packet->flags & AV_PKT_FLAG_KEY) != 0;
}

double Backlog::seconds_received() const {
  return static_cast<double>(frames_received_) * seconds_per_frame_;
}

void Backlog::begin(double now) {
  begun_ = now;
  head_start_ = std::max(now - first_arrival_.value_or(now), seconds_received());
}

double Backlog::allowed_wait(double now) const {
  // A chain that is this much faster than the feed loses none of the head start.
  constexpr double kCatchingUp = 0.1;
  if (!begun_ || is_download_) return std::numeric_limits<double>::infinity();
  return most_wait_ + std::max(head_start_ - kCatchingUp * (now - *begun_), 0.0);
}

void Backlog::push(Demuxed item) {
  const double now = item.arrival;
  if (!first_arrival_) first_arrival_ = now;
  if (is_video(item)) {
    ++frames_received_;
    needs_key_ &= !is_key(item) && !brings_parameters(*item.packet);
    if (needs_key_) {
      ++frames_dropped_;
      ++gap_;
      return;
    }
  }
  bytes_ += waiting_bytes(item);
  items_.push_back(std::move(item));
  look_for_download(now);
  if (!is_download_) shed(now);
}

/// Later on, a burst is more likely to be the end of a stall in the network.
void Backlog::look_for_download(double now) {
  constexpr double kTrialSeconds = 5;
  constexpr double kLongestBurst = 10;  // a server may start with the last GOP or two
  const double elapsed = now - *first_arrival_;
  if (elapsed > kTrialSeconds) return;
  is_download_ |= seconds_received() > elapsed + kLongestBurst ||
                  (bytes_ > kMostBytes && seconds_received() > 2 * elapsed);
}

void Backlog::shed(double now) {
  // Dropping decoded frames is smoother, so it gets this long to catch up first.
  constexpr double kGraceSeconds = 0.5;
  constexpr double kLongestGopSeconds = 10;
  const auto oldest = std::find_if(items_.begin(), items_.end(),
                                   [this](const Demuxed& item) { return is_video(item); });
  const double excess = oldest != items_.end() ? now - oldest->arrival - allowed_wait(now) : 0;
  if (excess <= kGraceSeconds && bytes_ <= kMostBytes) return;

  const auto key = std::find_if(items_.rbegin(), items_.rend(),
                                [this](const Demuxed& item) { return is_key(item); });
  if (key != items_.rend()) drop_video_before(items_.rend() - key - 1);
  if (bytes_ > kMostBytes || (key == items_.rend() && excess > kLongestGopSeconds)) {
    drop_video_before(items_.size());
    needs_key_ = true;
  }
  for (; bytes_ > kMostBytes; items_.pop_front()) bytes_ -= waiting_bytes(items_.front());
}

void Backlog::drop_video_before(std::size_t end) {
  const auto last = items_.begin() + static_cast<std::ptrdiff_t>(end);
  const auto drop = [this](const Demuxed& item) {
    if (!is_video(item) || brings_parameters(*item.packet)) return false;
    bytes_ -= waiting_bytes(item);
    ++frames_dropped_;
    ++gap_;
    return true;
  };
  items_.erase(std::remove_if(items_.begin(), last, drop), last);
}

Demuxed Backlog::pop() {
  Demuxed item = std::move(items_.front());
  items_.pop_front();
  bytes_ -= waiting_bytes(item);
  if (is_video(item) && gap_ > 0) {
    item.frames_dropped = std::exchange(gap_, 0);
    item.follows_join = true;
  }
  return item;
}

}  // namespace framepipe::decode
