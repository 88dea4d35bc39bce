#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>

#include "decode/telemetry/djmd.h"
#include "decode/timeline/frame_places.h"
#include "media/ffmpeg.h"
#include "media/packet_spool.h"
#include "media/recording.h"

namespace framepipe::decode {

/// Hands on the other tracks' packets in step with the frames, cut to the part that is read and
/// moved to the outputs' timeline. They wait here because only decoding shows where that part
/// starts and ends. Times are the input's, in the video's time base. Thread-safe.
class TrackCutter {
 public:
  /// Drops packets that end by `start_pts`. `on_packet` may be empty.
  TrackCutter(const media::Recording& recording, std::int64_t start_pts,
              media::PacketHandler on_packet);

  /// False if packets would go nowhere.
  bool is_needed() const { return on_packet_ && !tracks_.empty(); }

  /// Takes each packet of the video, by whose places those with no time of their own are timed.
  void note_video(const AVPacket& packet);

  /// `video_clock` is for a packet with no time, where the places do not give it one.
  void offer(av::Packet packet, std::int64_t video_clock);

  /// Sets the input's time that becomes 0 in the outputs.
  void begin(std::int64_t origin);

  /// Hands on what starts before `pts`. If `is_end`, the video ends there, and subtitles and data
  /// are cut off at it.
  void release(std::int64_t pts, bool is_end);

 private:
  /// Of one track. Past this it is handed on early if that is safe, and otherwise spooled.
  static constexpr std::size_t kMostWaitingBytes = std::size_t{8} << 20;

  struct Waiting {
    const media::Track* track = nullptr;
    // A packet passes through these three in turn.
    std::deque<av::Packet> unplaced;  ///< from the first that has no time yet
    std::deque<av::Packet> latest;    ///< among which a packet may still be sorted
    media::PacketSpool earlier{kMostWaitingBytes};
    std::size_t bytes = 0;                          ///< of the last two
    std::optional<telemetry::DjmdHeaders> headers;  ///< until a packet of `djmd` is handed on

    // The queue of those that have their times.
    bool empty() const { return earlier.empty() && latest.empty(); }
    const AVPacket& front() const { return earlier.empty() ? *latest.front() : earlier.front(); }
    void push(av::Packet packet);
    av::Packet pop();

    void cut_off(const AVPacket& packet);
  };

  void place(Waiting& waiting, std::optional<std::int64_t> fallback = std::nullopt);
  void admit(Waiting& waiting, av::Packet packet);
  void release_first(Waiting& waiting, std::int64_t end);
  bool ends_by(const AVPacket& packet, const media::Track& track, std::int64_t pts) const;
  std::int64_t in_units_of(const media::Track& track, std::int64_t pts) const;

  const media::Recording& recording_;
  const std::int64_t start_pts_;
  const media::PacketHandler on_packet_;
  std::mutex mutex_;
  std::map<int, Waiting> tracks_;
  FramePlaces places_;
  std::optional<std::int64_t> origin_;
};

}  // namespace framepipe::decode
