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
    if (found->packet && found->packet->pid == media::kNullPid) continue;
    const bool runs_on = found->packet && continues(*found->packet);
    if (runs_on && !found->packet->is_discontinuous) continue;
    if (breaks_.size() == kMostBreaks) breaks_.pop_front();
    breaks_.emplace_back(found->position, runs_on ? Break::kFlagged : Break::kLoss);
  }
}

bool TransportMonitor::continues(const media::TransportPacket& packet) {
  if (!packet.has_payload) return true;

  Counter& counter = counters_[packet.pid];
  const int last = std::exchange(counter.last, packet.counter);
  if (last < 0) return true;
  const bool has_advanced = packet.counter == (last + 1) % 16;
  counter.is_running |= has_advanced;
  return has_advanced || (packet.counter == last && !counter.is_running);
}

TransportMonitor::Break TransportMonitor::take_breaks_up_to(std::int64_t position) {
  Break worst = Break::kNone;
  while (!breaks_.empty() && breaks_.front().first <= position + media::kMostBytesBetweenPackets) {
    worst = std::max(worst, breaks_.front().second);
    breaks_.pop_front();
  }
  return worst;
}

}  // namespace framepipe::decode
