#include "decode/schedule/packet_reader.h"

#include <algorithm>
#include <utility>

#include "decode/timeline/first_frame.h"

namespace framepipe::decode {

void Splitter::push(av::Packet packet, Entry entry, double arrival) {
  arrival_ = arrival;
  constexpr std::size_t kMostLeadingFrames = 64;  // past this, the clock has gone back
  if (open_entry_ && leads(*packet, open_entry_->pts) && leading_.size() < kMostLeadingFrames) {
    leading_.push_back(std::move(packet));
    return;
  }
  pass_opening();

  const bool restarts = std::exchange(must_restart_, false) && entry != Entry::kClosed;
  if (segment_length_ == 0 || restarts || (entry == Entry::kClosed && may_cut())) {
    begin_segment(restarts || entry == Entry::kOpen);
  } else if (entry == Entry::kOpen && arrival == 0) {  // a live frame must not wait for the next
    open_entry_ = std::move(packet);
    return;
  }
  if (entry != Entry::kNone || restarts) gop_start_ = frames_;
  append(std::move(packet), gop_start_);
}

void Splitter::restart() {
  pass_opening();
  must_restart_ = true;
}

void Splitter::finish() {
  pass_opening();
  queue_.end_packets();
}

void Splitter::pass_opening() {
  if (!open_entry_) return;
  const bool is_cut = cuts_ == Cuts::kAllEntries && may_cut();
  const std::int64_t next_gop_start =
      frames_ + std::count_if(leading_.begin(), leading_.end(),
                              [](const av::Packet& packet) { return is_shown(*packet); });
  if (!is_cut) {
    append(std::move(open_entry_), next_gop_start);
  } else if (!leading_.empty()) {
    av::Packet hidden = av::clone(*open_entry_);
    hidden->flags |= AV_PKT_FLAG_DISCARD;
    append(std::move(hidden), gop_start_);
  }
  for (av::Packet& packet : leading_) append(std::move(packet), gop_start_);
  leading_.clear();
  gop_start_ = next_gop_start;
  if (!is_cut) return;
  begin_segment(true);
  append(std::move(open_entry_), gop_start_);
}

void Splitter::begin_segment(bool starts_open) {
  queue_.begin_segment(starts_open);
  segment_length_ = 0;
}

void Splitter::append(av::Packet packet, std::int64_t gop_start) {
  ++segment_length_;
  if (is_shown(*packet)) ++frames_;
  queue_.push_packet({std::move(packet), gop_start, arrival_});
}

PacketReader::PacketReader(Demuxer& demuxer, Feed* feed, const VideoTraits& video,
                           std::int64_t start_pts, Splitter splitter, TrackCutter& tracks)
    : demuxer_(demuxer),
      feed_(feed),
      video_(video),
      start_pts_(start_pts),
      splitter_(std::move(splitter)),
      tracks_(tracks),
      entries_(*video.codec),
      restarts_(feed == nullptr && demuxer.has_hidden()),
      is_skipping_(start_pts > video.first_pts && video.can_skip_frames()),
      clock_(video.first_pts) {}

void PacketReader::run() {
  if (is_skipping_ && feed_ == nullptr) {
    const IndexSummary passed = demuxer_.seek_before(start_pts_, [this](const AVPacket& packet) {
      return EntryFinder(*video_.codec).classify(packet) != Entry::kNone;
    });
    frames_skipped_ = packets_shown_ = passed.shown - passed.empty;
  }
  // Containers store sound up to a second or so after the video that it goes with.
  const std::int64_t lag = first_tick_at(2, video_.time_base);
  while (clock_ - lag < end_pts_) {
    std::optional<Demuxed> item = read();
    if (!item) break;
    if (demuxer_.is_video(*item)) {
      take_video(std::move(item->packet), item->arrival);
    } else if (item->packet) {
      tracks_.offer(std::move(item->packet), clock_);
    }
    if (item->ends_feed || (!item->fault.empty() && !fault_ && !is_skipping_))
      fault_ = {clock_, item->fault};
  }
  stop_skipping();
  splitter_.finish();
}

std::optional<Demuxed> PacketReader::read() {
  if (feed_ != nullptr) {
    std::optional<Demuxed> item = feed_->read();
    if (item) splitter_.skip(item->frames_dropped);
    restarts_ |= item && item->follows_join;
    return item;
  }
  if (demuxer_.take_join()) {
    skip_to_first_frame(demuxer_, video_);
    restarts_ = true;
  }
  return demuxer_.read();
}

void PacketReader::take_video(av::Packet packet, double arrival) {
  if (packet->size == 0) return;  // a decoder would take it for the end
  if (due_time(*packet) != AV_NOPTS_VALUE) clock_ = due_time(*packet);
  tracks_.note_video(*packet);
  const Entry entry = entries_.classify(*packet);
  if (is_shown(*packet)) ++packets_shown_;
  HeldPacket next{std::move(packet), entry, std::exchange(restarts_, false), arrival};
  // Where the clock goes back the frames' times are nudged, so only decoding can tell them.
  if (is_skipping_ && entry != Entry::kNone && next.packet->pts <= highest_pts_) stop_skipping();
  if (is_skipping_) {
    hold(std::move(next));
  } else {
    pass_on(std::move(next));
  }
}

void PacketReader::hold(HeldPacket next) {
  constexpr std::size_t kMostHeldBytes = std::size_t{128} << 20;
  AVPacket& packet = *next.packet;
  if (next.entry != Entry::kNone && packet.pts <= start_pts_) {
    for (const HeldPacket& held : held_)
      if (is_shown(*held.packet)) ++frames_skipped_;
    held_.clear();
    held_bytes_ = 0;
    decodable_from_ = next.entry == Entry::kOpen ? packet.pts : -kNever;
  } else if (leads(packet, decodable_from_) && is_shown(packet)) {
    packet.flags |= AV_PKT_FLAG_DISCARD;
    ++frames_skipped_;
  }
  highest_pts_ = std::max(highest_pts_, packet.pts);
  // Frames that lead the latest entry all come before the first that is shown after it.
  const bool has_arrived = packet.pts > start_pts_ || packet.pts == AV_NOPTS_VALUE;
  held_bytes_ += packet.size + sizeof packet;
  const bool is_full = held_bytes_ > kMostHeldBytes && packet.pts > decodable_from_;
  held_.push_back(std::move(next));
  if (has_arrived || is_full) stop_skipping();
}

void PacketReader::pass_on(HeldPacket next) {
  if (next.restarts) splitter_.restart();
  splitter_.push(std::move(next.packet), next.entry, next.arrival);
}

void PacketReader::stop_skipping() {
  is_skipping_ = false;
  for (HeldPacket& held : held_) pass_on(std::move(held));
  held_.clear();
}

}  // namespace framepipe::decode
