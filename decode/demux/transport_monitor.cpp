#include "decode/demux/transport_monitor.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "core/bytes.h"

namespace framepipe::decode {

void TransportMonitor::see(std::int64_t position, std::span<const std::uint8_t> bytes) {
  constexpr std::size_t kMostBreaks = 1 << 16;  // reached only if the video has stopped
  if (position > framer_.end()) return;
  framer_.append(part_of(as_text(bytes), framer_.end() - position));
  while (const std::optional<media::TransportFramer::Found> found = framer_.next()) {
    if (found->packet && continues(*found->packet)) continue;
    if (breaks_.size() == kMostBreaks) breaks_.pop_front();
    breaks_.push_back(found->position);
  }
}

bool TransportMonitor::continues(const media::TransportPacket& packet) {
  if (packet.pid == media::kNullPid) return true;
  if (!packet.has_payload) return !packet.is_discontinuous;

  Counter& counter = counters_[packet.pid];
  const int last = std::exchange(counter.last, packet.counter);
  if (last < 0) return !packet.is_discontinuous;
  const bool has_advanced = packet.counter == (last + 1) % 16;
  counter.is_running |= has_advanced;
  return !packet.is_discontinuous &&
         (has_advanced || (packet.counter == last && !counter.is_running));
}

bool TransportMonitor::take_breaks_up_to(std::int64_t position) {
  const auto rest =
      std::upper_bound(breaks_.begin(), breaks_.end(), position + media::kMostBytesBetweenPackets);
  const bool has_any = rest != breaks_.begin();
  breaks_.erase(breaks_.begin(), rest);
  return has_any;
}

}  // namespace framepipe::decode
