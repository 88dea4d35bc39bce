#include "decode/timeline/track_cutter.h"

#include <algorithm>
#include <utility>

#include "core/log.h"
#include "decode/demux/ticks.h"

namespace framepipe::decode {
namespace {

std::size_t footprint(const AVPacket& packet) { return packet.size + sizeof packet; }

bool has_end(const Trim& trim) { return trim.duration_seconds || trim.frames; }

/// Sound and video can start before 0, where players skip them; a cue or a fix cannot.
bool can_be_shortened(const media::Track& track) {
  return track.kind == media::TrackKind::kSubtitle || track.kind == media::TrackKind::kData;
}

}  // namespace

TrackCutter::TrackCutter(const media::Recording& recording, std::int64_t start_pts,
                         media::PacketHandler on_packet)
    : recording_(recording), start_pts_(start_pts), on_packet_(std::move(on_packet)) {
  for (const media::Track& track : recording.other_tracks) tracks_[track.index].track = &track;
}

std::int64_t TrackCutter::in_units_of(const media::Track& track, std::int64_t pts) const {
  return rescale(pts, av::to_av(recording_.time_base), av::to_av(track.time_base));
}

bool TrackCutter::ends_by(const AVPacket& packet, const media::Track& track,
                          std::int64_t pts) const {
  const Trim& trim = recording_.trim;
  // Sound before 0 is an encoder's warm-up, which the packet after it needs.
  const bool is_warm_up = packet.pts < 0 && trim.start_seconds == 0;
  return !trim.is_whole() && !is_warm_up && track.kind != media::TrackKind::kPicture &&
         packet.pts + std::max<std::int64_t>(packet.duration, 1) <= in_units_of(track, pts);
}

void TrackCutter::offer(av::Packet packet, std::int64_t video_clock) {
  if (!on_packet_) return;
  const std::scoped_lock lock(mutex_);
  const auto found = tracks_.find(packet->stream_index);
  if (found == tracks_.end()) {
    if (late_tracks_.insert(packet->stream_index).second) {
      log::warn("{}: stream {} starts in mid-file, and is dropped", recording_.path,
                packet->stream_index);
    }
    return;
  }
  Waiting& waiting = found->second;
  const media::Track& track = *waiting.track;
  packet->dts = due_time(*packet);
  if (packet->dts == AV_NOPTS_VALUE) packet->dts = in_units_of(track, video_clock);
  if (packet->pts == AV_NOPTS_VALUE) packet->pts = packet->dts;
  if (ends_by(*packet, track, start_pts_)) return;

  waiting_bytes_ += footprint(*packet);
  waiting.packets.push(std::move(packet));
  if (waiting_bytes_ > kMostWaitingBytes && origin_ && !has_end(recording_.trim))
    release_first(waiting, kNever);
}

void TrackCutter::begin(std::int64_t origin) {
  const std::scoped_lock lock(mutex_);
  origin_ = origin;
}

void TrackCutter::release(std::int64_t pts, bool is_end) {
  const std::scoped_lock lock(mutex_);
  for (auto& entry : tracks_) {
    Waiting& waiting = entry.second;
    const media::Track& track = *waiting.track;
    const bool takes_all = pts == kNever || track.kind == media::TrackKind::kPicture;
    const std::int64_t limit = takes_all ? INT64_MAX : in_units_of(track, pts);
    // A cue that is still showing waits if the end may yet cut it short.
    const bool waits_for_end = !is_end && can_be_shortened(track) && has_end(recording_.trim);
    while (!waiting.packets.empty()) {
      const AVPacket& first = waiting.packets.front();
      if (first.dts + (waits_for_end ? first.duration : 0) >= limit) break;
      release_first(waiting, is_end ? pts : kNever);
    }
  }
}

void TrackCutter::release_first(Waiting& waiting, std::int64_t end) {
  const media::Track& track = *waiting.track;
  const av::Packet packet = waiting.packets.pop();
  waiting_bytes_ -= footprint(*packet);
  if (ends_by(*packet, track, *origin_)) return;

  if (track.kind == media::TrackKind::kPicture) {
    packet->pts = packet->dts = 0;
  } else {
    const std::int64_t origin = in_units_of(track, *origin_);
    if (can_be_shortened(track) && !recording_.trim.is_whole()) {
      const std::int64_t last = std::min(packet->pts + packet->duration, in_units_of(track, end));
      packet->pts = packet->dts = std::max(packet->pts, origin);
      packet->duration = std::max<std::int64_t>(last - packet->pts, 0);
    }
    shift(*packet, -origin);
  }
  on_packet_(*packet);
}

}  // namespace framepipe::decode
