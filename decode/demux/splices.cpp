#include "decode/demux/splices.h"

#include <algorithm>

#include "decode/demux/ticks.h"

namespace framepipe::decode {

void SpliceMender::mend(AVPacket& packet, AVRational time_base) {
  constexpr AVRational kMicroseconds{1, 1'000'000};
  constexpr std::int64_t kJitter = 200'000;
  if (due_time(packet) == AV_NOPTS_VALUE) return;
  const std::int64_t due = rescale(due_time(packet), time_base, kMicroseconds);

  TrackClock& track =
      tracks_.try_emplace(packet.stream_index, TrackClock{piece_offsets_.size() - 1, due})
          .first->second;
  if (due < track.last - kJitter) {
    if (track.piece + 1 == piece_offsets_.size())
      piece_offsets_.push_back(std::min(end_ - due, kNever));
    track.piece = piece_offsets_.size() - 1;
  }
  track.last = due;

  shift(packet, rescale(piece_offsets_[track.piece], kMicroseconds, time_base));
  const std::int64_t end = std::max(packet.pts, packet.dts) + packet.duration;
  end_ = std::max(end_, rescale(end, time_base, kMicroseconds));
}

}  // namespace framepipe::decode
