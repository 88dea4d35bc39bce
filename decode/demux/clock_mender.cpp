#include "decode/demux/clock_mender.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/log.h"
#include "decode/demux/ticks.h"

namespace framepipe::decode {
namespace {

// The longest gaps that are taken to be real, in seconds.
constexpr int kGapAtJoin = 10;
constexpr int kGapAfterLoss = 60;
constexpr int kGapInWholeStream = 3600;

/// The most seconds that a stream stores one track ahead of another.
constexpr int kInterleaving = 2;

/// The most seconds by which a track can outlast the video, and still be on the same clock.
constexpr int kOverhang = 60;

/// How many pictures on each side of a break are compared. None is stored further out of order.
constexpr std::size_t kComparedPictures = 32;

bool has_time(const Demuxed& item) {
  return item.packet && due_time(*item.packet) != AV_NOPTS_VALUE;
}

bool is_key(const AVPacket& packet) { return (packet.flags & AV_PKT_FLAG_KEY) != 0; }

std::int64_t shown_time(const AVPacket& packet) { return std::max(packet.pts, packet.dts); }

std::int64_t in_range(std::int64_t ticks) { return std::clamp(ticks, -kNever, kNever); }

}  // namespace

ClockMender::ClockMender(Setup setup)
    : setup_(std::move(setup)),
      second_(std::max<std::int64_t>(rescale(1, {1, 1}, setup_.video.time_base), 1)),
      jitter_(second_ / 5),
      order_(setup_.video) {}

std::optional<Demuxed> ClockMender::next() {
  Demuxed* item = peek(0);
  if (item == nullptr) return std::nullopt;
  if (is_video(*item)) {
    if (scanned_ == 0) mend_next_video();
  } else if (has_time(*item)) {
    // FFmpeg gives the video later than what is stored beside it, and only the video shows a jump.
    AVPacket& packet = *item->packet;
    while ((!video_ || video_->byte < packet.pos) && mend_next_video()) {
    }
    const AVRational time_base = setup_.context.streams[packet.stream_index]->time_base;
    if (video_)
      shift(packet, rescale(advance(tracks_, packet).offset, setup_.video.time_base, time_base));
  }
  Demuxed mended = std::move(*item);
  queue_.pop_front();
  if (mended.packet) queued_bytes_ -= mended.packet->size;
  if (scanned_ > 0) --scanned_;
  return mended;
}

Demuxed* ClockMender::peek(std::size_t position) {
  constexpr std::size_t kMostPackets = 4096;
  constexpr std::size_t kMostBytes = std::size_t{64} << 20;
  while (position >= queue_.size()) {
    if (has_ended_ || queue_.size() == kMostPackets || queued_bytes_ > kMostBytes) return nullptr;
    std::optional<Demuxed> item = setup_.read();
    has_ended_ = !item;
    if (has_ended_) return nullptr;
    if (has_time(*item)) unwrap(*item->packet);
    if (item->packet) queued_bytes_ += item->packet->size;
    if (item->packet && item->packet->stream_index == setup_.video.index)
      item->picture_number = order_.number_of(*item->packet);
    queue_.push_back(std::move(*item));
  }
  return &queue_[position];
}

/// The first video packet from `position` on, which is moved past it.
const AVPacket* ClockMender::peek_video(std::size_t& position) {
  while (const Demuxed* item = peek(position)) {
    ++position;
    if (is_video(*item)) return item->packet.get();
  }
  return nullptr;
}

/// Adds to each time the whole turns of the clock that bring it nearest to the video's.
void ClockMender::unwrap(AVPacket& packet) {
  constexpr int kWidestClock = 48;
  const int bits = setup_.video.pts_wrap_bits;
  if (bits < 1 || bits > kWidestClock) return;
  const std::int64_t turn = std::int64_t{1} << bits;
  const std::int64_t near = last_read_.value_or(due_time(packet));
  for (std::int64_t* time : {&packet.pts, &packet.dts}) {
    if (*time != AV_NOPTS_VALUE)
      *time = in_range(near + ((*time - near + turn / 2) & (turn - 1)) - turn / 2);
  }
  if (!last_read_ || packet.stream_index == setup_.video.index) last_read_ = due_time(packet);
}

bool ClockMender::is_video(const Demuxed& item) const {
  return has_time(item) && item.packet->stream_index == setup_.video.index;
}

std::int64_t ClockMender::due_of(const AVPacket& packet) const {
  return rescale(due_time(packet), setup_.context.streams[packet.stream_index]->time_base,
                 setup_.video.time_base);
}

bool ClockMender::mend_next_video() {
  while (Demuxed* item = peek(scanned_)) {
    ++scanned_;
    if (is_video(*item)) {
      mend_video(*item);
      return true;
    }
    if (!video_ || !has_time(*item)) continue;
    const std::int64_t due = due_of(*item->packet);
    if (due - video_->reach <= kGapAtJoin * second_) video_->reach = std::max(video_->reach, due);
  }
  return false;
}

void ClockMender::mend_video(Demuxed& item) {
  AVPacket& packet = *item.packet;
  const Break kind =
      setup_.transport != nullptr ? setup_.transport->take_breaks_up_to(packet.pos) : Break::kNone;
  if (video_) {
    pull_in_if_stray(packet);
    follow_clock(item, kind);
  } else {
    video_ = {.reach = due_time(packet), .mended_end = shown_time(packet)};
  }
  if (is_key(packet) || item.follows_join) recent_pictures_.clear();
  if (recent_pictures_.size() == kComparedPictures)
    recent_pictures_.erase(recent_pictures_.begin());
  if (item.picture_number) recent_pictures_.push_back(*item.picture_number);
  video_->byte = std::max(video_->byte, packet.pos);
  video_->due = due_time(packet);
  video_->reach = std::max(video_->reach, video_->due);
  shift(packet, pieces_.back().offset);
  // The packet may be one field of two.
  const std::int64_t duration =
      std::max({packet.duration, video_->step <= jitter_ ? video_->step : 0, std::int64_t{1}});
  // A program stream need not time every frame, and one that was held back is shown last.
  video_->lacks_times |= packet.pts == AV_NOPTS_VALUE;
  const bool holds_frame_back = video_->lacks_times && setup_.video.codecpar->video_delay > 0;
  const std::int64_t last_shown =
      std::max(shown_time(packet), due_time(packet) + (holds_frame_back ? duration : 0));
  video_->mended_end = std::max(video_->mended_end, last_shown + duration);
}

/// One bad timestamp is no jump: the packet after it goes on from the one before.
void ClockMender::pull_in_if_stray(AVPacket& packet) {
  const std::int64_t before = video_->due;
  const std::int64_t due = due_time(packet);
  if (std::abs(due - before) <= second_) return;
  std::size_t position = scanned_;
  const AVPacket* next = peek_video(position);
  if (next == nullptr) return;
  const std::int64_t after = due_time(*next);
  if (after <= before || after - before > second_) return;

  const std::int64_t right = before + (after - before) / 2;
  if (packet.pts != AV_NOPTS_VALUE && std::abs(packet.pts - right) > second_)
    packet.pts = in_range(packet.pts - due + right);
  if (packet.dts != AV_NOPTS_VALUE) packet.dts = right;
  if (!std::exchange(has_warned_of_stray_, true))
    if (!setup_.name.empty())
      log::warn("{}: a frame's timestamp is far from its neighbours', so it is moved", setup_.name);
}

void ClockMender::follow_clock(Demuxed& item, Break kind) {
  const AVPacket& packet = *item.packet;
  const std::int64_t step = due_time(packet) - video_->due;
  item.follows_jump = has_jumped(packet, kind);
  if (kind == Break::kLoss && !is_key(packet) && video_->step > 0 && step > 2 * video_->step)
    item.fault = "some of its packets are missing";

  // Where every byte is there, a new clock is no new recording.
  const bool may_be_join = kind == Break::kLoss || setup_.transport == nullptr;
  const bool resumes =
      kind == Break::kLoss && is_key(packet) && step > std::max(2 * video_->step, jitter_);
  const Succession succession =
      item.follows_jump || resumes ? succession_at(item) : Succession::kNone;
  item.follows_join =
      may_be_join && (item.follows_jump || resumes) && succession == Succession::kNone;
  if (!item.follows_jump) {
    video_->step = step;
    return;
  }
  // Two recordings' counters or numbers can meet by chance, so one of them alone proves nothing.
  const bool numbers_break =
      succession == Succession::kNone && item.picture_number && !recent_pictures_.empty();
  if ((may_be_join || numbers_break) && !item.follows_join && !is_key(packet) && item.fault.empty())
    item.fault = "its clock jumps in mid-GOP, and pictures may be wrong up to the next key frame";
  begin_piece(packet, succession);
}

bool ClockMender::has_jumped(const AVPacket& packet, Break kind) {
  const bool is_whole = kind == Break::kNone && setup_.transport != nullptr;
  const std::int64_t step = due_time(packet) - video_->due;
  if (step <= 0) return step < -jitter_ || (!is_whole && is_key(packet));
  const std::int64_t gap = due_time(packet) - video_->reach;
  if (!setup_.closes_gaps || gap <= kGapAtJoin * second_) return false;
  if (is_whole || is_usual_step(packet)) return gap > kGapInWholeStream * second_;
  return is_key(packet) || kind == Break::kFlagged || gap > kGapAfterLoss * second_;
}

/// Whether the step to `packet` is like the one before or after it, as in a time-lapse.
bool ClockMender::is_usual_step(const AVPacket& packet) {
  const std::int64_t step = due_time(packet) - video_->due;
  const auto is_like = [&](std::int64_t other) { return other >= step / 2 && other / 2 <= step; };
  if (is_like(video_->step)) return true;
  std::size_t position = scanned_;
  const AVPacket* next = peek_video(position);
  return next != nullptr && is_like(due_time(*next) - due_time(packet));
}

/// Compares the pictures before `item` with those from it on, within a GOP of it.
Succession ClockMender::succession_at(const Demuxed& item) {
  if (!item.picture_number) return Succession::kNone;
  std::vector<int> coming{*item.picture_number};
  std::int64_t last = due_time(*item.packet);
  for (std::size_t position = scanned_; coming.size() < kComparedPictures;) {
    const AVPacket* packet = peek_video(position);
    if (packet == nullptr || is_key(*packet) || due_time(*packet) < last) break;
    last = due_time(*packet);
    if (const std::optional<int> number = queue_[position - 1].picture_number)
      coming.push_back(*number);
  }
  return succession_of(recent_pictures_, coming);
}

/// The piece starts as early as it can without any track overlapping itself.
void ClockMender::begin_piece(const AVPacket& first, Succession succession) {
  const std::int64_t start = due_time(first);
  std::int64_t earliest = shown_time(first);
  std::size_t end = scanned_;
  for (std::int64_t last = start; const AVPacket* packet = peek_video(end);
       last = due_time(*packet)) {
    if (due_time(*packet) < last || due_time(*packet) - start > kInterleaving * second_) break;
    earliest = std::min(earliest, shown_time(*packet));
  }
  const Piece before = pieces_.back();
  // Frames that are shown among those before the jump keep their places if decoding keeps its pace.
  const std::int64_t next_due =
      video_->due + before.offset + (video_->step > 0 ? video_->step : first.duration);
  const std::int64_t seamless = in_range(
      succession == Succession::kInterleaves ? next_due - start : video_->mended_end - earliest);
  pieces_.push_back({.after_byte = video_->byte,
                     .jumped = in_range(before.jumped + before.offset - seamless),
                     .offset = seamless});
  const bool is_forward = start > video_->due;
  video_->due = video_->reach = start;

  // A rehearsal finds where each other track ends in the old piece and starts in the new.
  std::int64_t offset = seamless;
  TrackClocks tracks = tracks_;
  for (std::size_t position = 0; position < end; ++position) {
    const Demuxed& item = queue_[position];
    if (!has_time(item) || is_video(item)) continue;
    const TrackClock old = tracks[item.packet->stream_index];
    const TrackClock& now = advance(tracks, *item.packet);
    if (!old.due || now.piece == old.piece || now.piece + 1 != pieces_.size()) continue;
    const std::int64_t needed = *old.due + old.offset + old.duration - *now.due;
    if (needed - seamless <= kOverhang * second_) offset = std::max(offset, in_range(needed));
  }
  pieces_.back().offset = offset;

  if (is_forward && offset < before.offset && !std::exchange(has_warned_of_gap_, true)) {
    const AVRational time_base = setup_.video.time_base;
    if (!setup_.name.empty())
      log::warn("{}: its clock jumps {:.1f} s ahead; this gap and any like it are closed up",
                setup_.name, to_seconds(before.offset - offset, time_base));
  }
}

/// Tracks cross into a piece a little before or after the video does, and a sparse one may show no
/// jump at all.
std::size_t ClockMender::piece_of(const AVPacket& packet, const TrackClock& track) const {
  const std::int64_t byte = std::max(track.byte, packet.pos);
  const auto later =
      std::partition_point(pieces_.begin() + 1, pieces_.end(),
                           [&](const Piece& piece) { return piece.after_byte <= byte; });
  const std::size_t newer = later - pieces_.begin() - 1;
  const std::size_t older = track.due || newer == 0 ? track.piece : newer - 1;
  if (newer <= older) return older;

  const std::int64_t due = due_of(packet);
  const bool was_on_its_clock = track.due && track.offset == pieces_[track.piece].offset;
  if (was_on_its_clock && due < *track.due) return newer;
  const bool runs_on = track.due && track.duration > 0 &&
                       std::abs(*track.due + track.duration - due) <= second_ / 500;
  const auto distance_from_video = [&](std::size_t piece) {
    return std::abs(due - video_->due + pieces_.back().jumped - pieces_[piece].jumped);
  };
  return runs_on || distance_from_video(older) < distance_from_video(newer) ? older : newer;
}

/// Moves the clock of `packet`'s track on to it.
const ClockMender::TrackClock& ClockMender::advance(TrackClocks& tracks,
                                                    const AVPacket& packet) const {
  TrackClock& track = tracks[packet.stream_index];
  const TrackClock old = track;
  const std::int64_t due = due_of(packet);
  track.piece = piece_of(packet, old);
  track.byte = std::max(old.byte, packet.pos);
  track.due = due;
  track.duration = rescale(packet.duration, setup_.context.streams[packet.stream_index]->time_base,
                           setup_.video.time_base);
  track.offset = pieces_[track.piece].offset;
  if (!old.due) return track;

  // A track whose clock has jumped by itself runs on from where it was.
  const std::int64_t last = *old.due + old.offset;
  const std::int64_t video = video_->due + pieces_.back().offset;
  const std::int64_t latest = std::max(last + kGapAtJoin * second_,
                                       video_->reach + pieces_.back().offset + kOverhang * second_);
  const auto fits = [&](std::int64_t offset) {
    return due + offset >= last - jitter_ && due + offset <= latest;
  };
  const bool is_near_video = std::abs(due + track.offset - video) <= kGapAtJoin * second_;
  if (fits(track.offset) && (is_near_video || track.piece != old.piece)) return track;
  track.offset =
      fits(old.offset)
          ? old.offset
          : in_range(std::max(last + old.duration, video - kInterleaving * second_) - due);
  return track;
}

}  // namespace framepipe::decode
