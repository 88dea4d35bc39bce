#include "decode/schedule/splitter.h"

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

}  // namespace framepipe::decode
