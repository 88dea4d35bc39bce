#include "decode/timeline/track_cutter.h"

#include <algorithm>
#include <utility>

#include "core/bytes.h"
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
  for (const media::Track& track : recording.other_tracks) {
    Waiting& waiting = tracks_[track.index];
    waiting.track = &track;
    if (recording.trim.is_whole() || track.codec->codec_tag != MKTAG('d', 'j', 'm', 'd')) continue;
    waiting.headers.emplace().remember(track.boxes ? track.boxes->first_sample : "");
  }
}

void TrackCutter::Waiting::push(av::Packet packet) {
  // Data that is stored with its frames is out of order where they are, which no muxer takes.
  const std::size_t deepest_reordering = track->kind == media::TrackKind::kData ? 64 : 0;
  auto position = latest.end();
  while (position != latest.begin() && packet->dts < position[-1]->dts) --position;
  latest.insert(position, std::move(packet));
  if (latest.size() <= deepest_reordering) return;
  earlier.push(std::move(latest.front()));
  latest.pop_front();
}

av::Packet TrackCutter::Waiting::pop() {
  if (!earlier.empty()) return earlier.pop();
  av::Packet packet = std::move(latest.front());
  latest.pop_front();
  return packet;
}

void TrackCutter::Waiting::cut_off(const AVPacket& packet) {
  if (headers) headers->remember(as_text(av::bytes_of(packet)));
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

void TrackCutter::note_video(const AVPacket& packet) {
  if (!is_needed()) return;
  const std::scoped_lock lock(mutex_);
  places_.add(packet);
  for (auto& entry : tracks_) place(entry.second);
}

void TrackCutter::offer(av::Packet packet, std::int64_t video_clock) {
  constexpr std::size_t kMostUnplaced = 1024;  // reached only if the video has no times either
  if (!on_packet_) return;
  const std::scoped_lock lock(mutex_);
  const auto found = tracks_.find(packet->stream_index);
  if (found == tracks_.end()) return;  // it starts in mid-file, and the inventory names it
  Waiting& waiting = found->second;
  // An attached picture is needed for the header, wherever it is stored.
  const bool can_wait = waiting.track->kind != media::TrackKind::kPicture && packet->pos >= 0 &&
                        waiting.unplaced.size() < kMostUnplaced;
  waiting.unplaced.push_back(std::move(packet));
  place(waiting, can_wait ? std::nullopt : std::optional(video_clock));
}

/// Admits the packets that have a time, or can now be given one.
void TrackCutter::place(Waiting& waiting, std::optional<std::int64_t> fallback) {
  for (; !waiting.unplaced.empty(); waiting.unplaced.pop_front()) {
    AVPacket& packet = *waiting.unplaced.front();
    packet.dts = due_time(packet);
    if (packet.dts == AV_NOPTS_VALUE) {
      std::optional<std::int64_t> time = packet.pos >= 0 ? places_.time_at(packet.pos) : fallback;
      if (!time) time = fallback;
      if (!time) return;
      packet.dts = in_units_of(*waiting.track, *time);
      if (waiting.track->program_entry && waiting.track->kind == media::TrackKind::kData)
        packet.flags |= media::kUntimedFlag;
    }
    if (packet.pts == AV_NOPTS_VALUE) packet.pts = packet.dts;
    admit(waiting, std::move(waiting.unplaced.front()));
  }
}

void TrackCutter::admit(Waiting& waiting, av::Packet packet) {
  if (ends_by(*packet, *waiting.track, start_pts_)) return waiting.cut_off(*packet);
  waiting.bytes += footprint(*packet);
  waiting.push(std::move(packet));
  if (waiting.bytes > kMostWaitingBytes && origin_ && !has_end(recording_.trim))
    release_first(waiting, kNever);
}

void TrackCutter::begin(std::int64_t origin) {
  const std::scoped_lock lock(mutex_);
  origin_ = origin;
}

void TrackCutter::release(std::int64_t pts, bool is_end) {
  const std::scoped_lock lock(mutex_);
  if (is_end) places_.finish();
  for (auto& entry : tracks_) {
    Waiting& waiting = entry.second;
    if (is_end) place(waiting, origin_);
    const media::Track& track = *waiting.track;
    const bool takes_all = pts == kNever || track.kind == media::TrackKind::kPicture;
    const std::int64_t limit = takes_all ? INT64_MAX : in_units_of(track, pts);
    // A cue that is still showing waits if the end may yet cut it short.
    const bool waits_for_end = !is_end && can_be_shortened(track) && has_end(recording_.trim);
    while (!waiting.empty()) {
      const AVPacket& first = waiting.front();
      if (first.dts + (waits_for_end ? first.duration : 0) >= limit) break;
      release_first(waiting, is_end ? pts : kNever);
    }
  }
}

void TrackCutter::release_first(Waiting& waiting, std::int64_t end) {
  const media::Track& track = *waiting.track;
  const av::Packet packet = waiting.pop();
  waiting.bytes -= footprint(*packet);
  if (ends_by(*packet, track, *origin_)) return waiting.cut_off(*packet);
  if (const auto headers = std::exchange(waiting.headers, std::nullopt))
    av::insert_bytes(*packet, 0, headers->missing_from(as_text(av::bytes_of(*packet))));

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
