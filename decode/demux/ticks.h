#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "media/ffmpeg.h"

namespace framepipe::decode {

/// Later than any real timestamp, yet safe to add to one.
inline constexpr std::int64_t kNever = std::int64_t{1} << 60;

/// The first tick at or after `seconds`. Half a millisecond is forgiven: people type times, and
/// Matroska stores them, to the millisecond.
inline std::int64_t first_tick_at(double seconds, AVRational time_base) {
  constexpr double kSlack = 0.0005;
  const double ticks = std::ceil((seconds - kSlack) / av_q2d(time_base));
  return static_cast<std::int64_t>(std::clamp<double>(ticks, 0, kNever));
}

inline double to_seconds(std::int64_t ticks, AVRational time_base) {
  return static_cast<double>(ticks) * av_q2d(time_base);
}

/// As av_rescale_q, but a result that is out of range stops at kNever.
inline std::int64_t rescale(std::int64_t ticks, AVRational from, AVRational to) {
  const std::int64_t result = av_rescale_q(ticks, from, to);
  if (result == INT64_MIN) return ticks < 0 ? -kNever : kNever;
  return std::clamp(result, -kNever, kNever);
}

/// A packet's decoding time, or else its presentation time; AV_NOPTS_VALUE if it has neither.
inline std::int64_t due_time(const AVPacket& packet) {
  return packet.dts != AV_NOPTS_VALUE ? packet.dts : packet.pts;
}

inline void shift(AVPacket& packet, std::int64_t ticks) {
  if (packet.pts != AV_NOPTS_VALUE) packet.pts += ticks;
  if (packet.dts != AV_NOPTS_VALUE) packet.dts += ticks;
}

}  // namespace framepipe::decode
