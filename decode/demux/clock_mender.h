#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "decode/demux/demuxed.h"
#include "decode/demux/picture_order.h"
#include "decode/demux/transport_monitor.h"

namespace framepipe::decode {

/// Puts the packets of a transport stream, or of another format that can be joined end to end, on
/// one timeline. Its clock wraps round, and starts anywhere in each recording.
///
/// A jump in the video's clock starts a new piece. Each piece is moved to follow the one before, by
/// one offset for all its tracks, so that they stay in step. Packets keep their order; the mender
/// reads a few frames ahead, and a few seconds at a jump.
class ClockMender {
 public:
  using Reader = std::function<std::optional<Demuxed>()>;

  struct Setup {
    const AVFormatContext& context;
    const AVStream& video;
    TransportMonitor* transport = nullptr;  ///< null for other formats
    bool closes_gaps = false;               ///< else the clock can only jump back
    std::string name;                       ///< of the input, for warnings; empty for none
    Reader read;
  };

  explicit ClockMender(Setup setup);

  /// Empty at the end.
  std::optional<Demuxed> next();

 private:
  using Break = TransportMonitor::Break;

  // Times are in the video's time base. They are as the input has them, unless called mended.

  struct Piece {
    std::int64_t after_byte = -1;  ///< where the last frame before it is
    std::int64_t jumped = 0;       ///< the sum of the clock's jumps so far
    std::int64_t offset = 0;
  };

  struct VideoClock {
    std::int64_t byte = -1;
    std::int64_t due = 0;
    std::int64_t step = 0;   ///< from the packet before
    std::int64_t reach = 0;  ///< how far the other tracks have carried the clock since
    std::int64_t mended_end = 0;
    bool lacks_times = false;  ///< some packet has had no presentation time
  };

  struct TrackClock {
    std::size_t piece = 0;
    std::int64_t byte = -1;
    std::optional<std::int64_t> due;
    std::int64_t duration = 0;
    std::int64_t offset = 0;  ///< its piece's, unless its clock has jumped by itself
  };
  using TrackClocks = std::map<int, TrackClock>;

  /// Null past the end, and once too much has piled up.
  Demuxed* peek(std::size_t position);
  const AVPacket* peek_video(std::size_t& position);
  void unwrap(AVPacket& packet);
  bool is_video(const Demuxed& item) const;
  std::int64_t due_of(const AVPacket& packet) const;

  bool mend_next_video();
  void mend_video(Demuxed& item);
  void pull_in_if_stray(AVPacket& packet);
  void follow_clock(Demuxed& item, Break kind);
  bool has_jumped(const AVPacket& packet, Break kind);
  bool is_usual_step(const AVPacket& packet);
  Succession succession_at(const Demuxed& item);
  void begin_piece(const AVPacket& first, Succession succession);

  std::size_t piece_of(const AVPacket& packet, const TrackClock& track) const;
  const TrackClock& advance(TrackClocks& tracks, const AVPacket& packet) const;

  const Setup setup_;
  const std::int64_t second_;
  const std::int64_t jitter_;

  std::deque<Demuxed> queue_;
  std::size_t queued_bytes_ = 0;
  std::size_t scanned_ = 0;  ///< the video among this many of the queue's packets is mended
  bool has_ended_ = false;
  std::optional<std::int64_t> last_read_;

  std::vector<Piece> pieces_{1};
  std::optional<VideoClock> video_;
  TrackClocks tracks_;
  PictureOrder order_;
  std::vector<int> recent_pictures_;  ///< the numbers of the latest, from a key frame at most
  bool has_warned_of_stray_ = false;
  bool has_warned_of_gap_ = false;
};

}  // namespace framepipe::decode
