#include "decode/schedule/packet_reader.h"

#include <utility>

namespace framepipe::decode {

void Splitter::push(av::Packet packet, Entry entry) {
  if (open_entry_ && leads(*packet, open_entry_->pts)) {
    if (!std::exchange(entry_was_lent_, true)) {
      av::Packet hidden = av::clone(*open_entry_);
      hidden->flags |= AV_PKT_FLAG_DISCARD;
      append(std::move(hidden));
    }
    append(std::move(packet));
    return;
  }
  if (open_entry_) begin_segment(std::move(open_entry_), Entry::kOpen);

  const bool may_cut = cuts_ != Cuts::kNone && segment_length_ >= kShortestSegment;
  if (segment_length_ == 0 || (may_cut && entry == Entry::kClosed)) {
    begin_segment(std::move(packet), entry);
  } else if (may_cut && entry == Entry::kOpen && cuts_ == Cuts::kAllEntries) {
    open_entry_ = std::move(packet);
    entry_was_lent_ = false;
  } else {
    append(std::move(packet));
  }
}

void Splitter::finish() {
  if (open_entry_) begin_segment(std::move(open_entry_), Entry::kOpen);
  queue_.end_packets();
}

void Splitter::begin_segment(av::Packet packet, Entry entry) {
  queue_.begin_segment(entry == Entry::kOpen);
  segment_length_ = 0;
  append(std::move(packet));
}

void Splitter::append(av::Packet packet) {
  ++segment_length_;
  queue_.push_packet(std::move(packet));
}

PacketReader::PacketReader(Demuxer& demuxer, const VideoTraits& video, std::int64_t start_pts,
                           Splitter splitter, TrackCutter& tracks)
    : demuxer_(demuxer),
      video_(video),
      start_pts_(start_pts),
      splitter_(std::move(splitter)),
      tracks_(tracks),
      entries_(*video.codec),
      is_skipping_(start_pts > video.first_pts && video.has_timestamps &&
                   video.has_frame_per_packet()),
      clock_(video.first_pts) {}

void PacketReader::run() {
  if (is_skipping_) {
    const IndexSummary passed = demuxer_.seek_before(start_pts_, [this](const AVPacket& packet) {
      return EntryFinder(*video_.codec).classify(packet) != Entry::kNone;
    });
    frames_skipped_ = packets_shown_ = passed.shown;
  }
  // Containers store sound up to a second or so after the video that it goes with.
  const std::int64_t lag = first_tick_at(2, video_.time_base);
  while (clock_ - lag < end_pts_) {
    std::optional<Demuxed> item = demuxer_.read();
    if (!item) break;
    if (demuxer_.is_video(*item)) {
      take_video(std::move(item->packet));
    } else if (item->packet) {
      tracks_.offer(std::move(item->packet), clock_);
    }
    if (!item->fault.empty() && !fault_ && !is_skipping_) fault_ = {clock_, item->fault};
  }
  stop_skipping();
  splitter_.finish();
}

void PacketReader::take_video(av::Packet packet) {
  if (packet->size == 0) return;  // a decoder would take it for the end
  if (due_time(*packet) != AV_NOPTS_VALUE) clock_ = due_time(*packet);
  const Entry entry = entries_.classify(*packet);
  if (is_shown(*packet)) ++packets_shown_;
  if (is_skipping_) {
    hold(std::move(packet), entry);
  } else {
    splitter_.push(std::move(packet), entry);
  }
}

void PacketReader::hold(av::Packet packet, Entry entry) {
  constexpr std::size_t kMostHeldBytes = std::size_t{128} << 20;
  if (entry != Entry::kNone && packet->pts <= start_pts_) {
    for (const HeldPacket& held : held_)
      if (is_shown(*held.packet) && !leads(*held.packet, video_.first_pts)) ++frames_skipped_;
    held_.clear();
    held_bytes_ = 0;
    decodable_from_ = entry == Entry::kOpen ? packet->pts : -kNever;
  } else if (leads(*packet, decodable_from_) && is_shown(*packet)) {
    packet->flags |= AV_PKT_FLAG_DISCARD;
    if (!leads(*packet, video_.first_pts)) ++frames_skipped_;
  }
  // Frames that lead the latest entry all come before the first that is shown after it.
  const bool has_arrived = packet->pts > start_pts_ || packet->pts == AV_NOPTS_VALUE;
  held_bytes_ += packet->size;
  const bool is_full = held_bytes_ > kMostHeldBytes && packet->pts > decodable_from_;
  held_.push_back({std::move(packet), entry});
  if (has_arrived || is_full) stop_skipping();
}

void PacketReader::stop_skipping() {
  is_skipping_ = false;
  for (HeldPacket& held : held_) splitter_.push(std::move(held.packet), held.entry);
  held_.clear();
}

}  // namespace framepipe::decode
