#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>
#include "decode/demux/demuxer.h"
#include "decode/demux/entry_points.h"
#include "decode/demux/ticks.h"
#include "decode/live/feed.h"
#include "decode/schedule/segment_queue.h"
#include "decode/timeline/track_cutter.h"
#include "decode/video_traits.h"

namespace framepipe::decode {

/// The fewest packets in a segment, so that a stream of key frames is not dealt out one at a time.
inline constexpr int kShortestSegment = 8;

/// Where the video may be cut into segments.
enum class Cuts { kNone, kClosedEntries, kAllEntries };

/// Cuts video packets into segments, so that each frame is shown by exactly one.
///
/// The frames that lead an open entry need both it and the GOP before. So the earlier segment takes
/// them, with a hidden copy of the entry, and the later segment does without them.
///
/// It also gives each packet its `gop_start`.
class Splitter {
 public:
  Splitter(SegmentQueue& queue, Cuts cuts) : queue_(queue), cuts_(cuts) {}

  /// `arrival` is 0 unless the input is live.
  void push(av::Packet packet, Entry entry, double arrival = 0);

  /// Keeps the numbers of frames that will not come.
  void skip(std::int64_t frames) { frames_ += frames; }

  /// Has a decoder start afresh at the next packet, unless that is a closed entry.
  void restart();
  void finish();

 private:
  bool may_cut() const { return cuts_ != Cuts::kNone && segment_length_ >= kShortestSegment; }
  void pass_opening();
  void begin_segment(bool starts_open);
  void append(av::Packet packet, std::int64_t gop_start);

  SegmentQueue& queue_;
  Cuts cuts_;
  std::int64_t segment_length_ = 0;
  bool must_restart_ = false;
  av::Packet open_entry_;  ///< waits, with its leading frames, until they have all come
  std::vector<av::Packet> leading_;
  std::int64_t frames_ = 0;
  std::int64_t gop_start_ = 0;
  double arrival_ = 0;
};

/// Something wrong with the input, and the video's time when it was met.
struct Fault {
  std::int64_t pts = 0;
  std::string text;
};

/// Reads the input once. Video packets go to the Splitter, and all others to the TrackCutter.
/// Decoding starts at the last entry before `start_pts`; earlier frames are only counted.
class PacketReader {
 public:
  /// If there is a `feed`, the packets come through it.
  PacketReader(Demuxer& demuxer, Feed* feed, const VideoTraits& video, std::int64_t start_pts,
               Splitter splitter, TrackCutter& tracks);

  void run();

  /// Makes `run` return once the other tracks have reached `pts`. Thread-safe.
  void end_at(std::int64_t pts) { end_pts_ = pts; }

  /// The shown frames that no decoder gets. Final before the first frame is decoded.
  std::int64_t frames_skipped() const { return frames_skipped_; }

  // These are for after `run`.
  std::int64_t packets_shown() const { return packets_shown_; }
  /// The first damage that was met from `start_pts` on.
  const std::optional<Fault>& fault() const { return fault_; }

 private:
  struct HeldPacket {
    av::Packet packet;
    Entry entry;
    bool restarts;
    double arrival;
  };

  std::optional<Demuxed> read();
  void take_video(av::Packet packet, double arrival);
  void hold(HeldPacket next);
  void pass_on(HeldPacket next);
  void stop_skipping();

  Demuxer& demuxer_;
  Feed* feed_;
  const VideoTraits& video_;
  const std::int64_t start_pts_;
  std::atomic<std::int64_t> end_pts_ = kNever;
  Splitter splitter_;
  TrackCutter& tracks_;
  EntryFinder entries_;

  bool restarts_;  ///< the next video packet lacks what came before it
  bool is_skipping_;
  std::vector<HeldPacket> held_;  ///< since the latest entry
  std::size_t held_bytes_ = 0;
  std::int64_t decodable_from_ = -kNever;
  std::int64_t highest_pts_ = -kNever;

  std::int64_t clock_;  ///< when the latest video packet is due
  std::atomic<std::int64_t> frames_skipped_ = 0;
  std::int64_t packets_shown_ = 0;
  std::optional<Fault> fault_;
};

}  // namespace framepipe::decode
