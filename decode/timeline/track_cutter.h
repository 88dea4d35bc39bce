#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>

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

  /// A packet with no time of its own takes `video_clock`.
  void offer(av::Packet packet, std::int64_t video_clock);

  /// Sets the input's time that becomes 0 in the outputs.
  void begin(std::int64_t origin);

  /// Hands on what starts before `pts`. If `is_end`, the video ends there, and subtitles and data
  /// are cut off at it.
  void release(std::int64_t pts, bool is_end);

 private:
  /// Reached only by a track that runs far beyond the video, or beside very sparse video.
  static constexpr std::size_t kMostWaitingBytes = std::size_t{64} << 20;

  struct Waiting {
    const media::Track* track = nullptr;
    media::PacketSpool packets{kMostWaitingBytes};
  };

  void release_first(Waiting& waiting, std::int64_t end);
  bool ends_by(const AVPacket& packet, const media::Track& track, std::int64_t pts) const;
  std::int64_t in_units_of(const media::Track& track, std::int64_t pts) const;

  const media::Recording& recording_;
  const std::int64_t start_pts_;
  const media::PacketHandler on_packet_;
  std::mutex mutex_;
  std::map<int, Waiting> tracks_;
  std::set<int> late_tracks_;
  std::optional<std::int64_t> origin_;
  std::size_t waiting_bytes_ = 0;
};

}  // namespace framepipe::decode
