#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <span>
#include <utility>

#include "media/transport_stream.h"

namespace framepipe::decode {

/// Watches the bytes of an MPEG transport stream for breaks: places where packets are missing, or
/// where another stream was joined on. FFmpeg sees them too, but does not say where they are.
class TransportMonitor {
 public:
  enum class Break {
    kNone,
    kFlagged,  ///< the stream announces a new clock, and its counters run on
    kLoss,
  };

  /// Takes the bytes that were read at `position`. It passes over those that it has seen, and those
  /// that do not follow on from them.
  void see(std::int64_t position, std::span<const std::uint8_t> bytes);

  /// The worst break before the packet at `position`, or in it. Each is reported once.
  Break take_breaks_up_to(std::int64_t position);

  /// Whether the bytes since the first packet are not a whole number of packets.
  bool ends_in_mid_packet() const { return framer_.ends_in_mid_packet(); }

 private:
  /// The continuity counter of one PID.
  struct Counter {
    int last = -1;
    bool is_running = false;  ///< some muxers never advance it
  };

  bool continues(const media::TransportPacket& packet);

  media::TransportFramer framer_;
  std::array<Counter, media::kNullPid> counters_{};
  std::deque<std::pair<std::int64_t, Break>> breaks_;
};

}  // namespace framepipe::decode
