#include "media/transport_stream.h"

#include "core/bytes.h"

namespace framepipe::media {
namespace {

constexpr int kPlainStride = kTransportPacketBytes;
constexpr int kTimedStride = kPlainStride + 4;
constexpr int kProtectedStride = kPlainStride + kMostBytesBetweenPackets;

constexpr std::size_t kTransportHeaderBytes = 4;

int pid_at(std::string_view bytes, std::size_t offset) {
  return static_cast<int>(big_endian(part_of(bytes, offset, 2)) & 0x1FFF);
}

}  // namespace

TransportPacket parse_transport_packet(std::string_view bytes) {
  const bool has_adaptation = (byte_at(bytes, 3) & 0x20) != 0;
  const bool has_payload = (byte_at(bytes, 3) & 0x10) != 0;
  const std::size_t start = kTransportHeaderBytes + (has_adaptation ? 1 + byte_at(bytes, 4) : 0);
  const bool has_flags = start > kTransportHeaderBytes + 1;
  return {.pid = pid_at(bytes, 1),
          .counter = byte_at(bytes, 3) & 0x0F,
          .starts_unit = (byte_at(bytes, 1) & 0x40) != 0,
          .is_discontinuous = has_flags && (byte_at(bytes, 5) & 0x80) != 0,
          .has_payload = has_payload,
          .payload = has_payload ? part_of(bytes, start) : std::string_view()};
}

void TransportFramer::append(std::string_view bytes) {
  bytes_.erase(0, bytes_.size() - unread().size());
  bytes_ += bytes;
  end_ += std::ssize(bytes);
}

std::optional<TransportFramer::Found> TransportFramer::next() {
  if ((!is_in_sync_ && !find_sync()) || unread().size() < kTransportPacketBytes)
    return std::nullopt;
  Found found{.position = next_};
  is_in_sync_ = unread().front() == kSyncByte;
  if (is_in_sync_) {
    found.packet = parse_transport_packet(unread().substr(0, kTransportPacketBytes));
    next_ += stride_;
  }
  return found;
}

bool TransportFramer::ends_in_mid_packet() const {
  if (!first_packet_) return false;
  const int before_sync = stride_ == kTimedStride ? kTimedStride - kPlainStride : 0;
  // In the first form, a byte of the time that looks like a sync byte cannot mislead.
  return end_ % stride_ != 0 && (end_ - *first_packet_ + before_sync) % stride_ != 0;
}

std::string_view TransportFramer::unread() const {
  return part_of(bytes_, bytes_.size() - (end_ - next_));
}

/// Moves on to a sync byte that three more bear out.
bool TransportFramer::find_sync() {
  constexpr std::size_t kWitnesses = 3;
  for (; unread().size() > kWitnesses * kProtectedStride; ++next_) {
    const std::string_view bytes = unread();
    for (const int stride : {kPlainStride, kTimedStride, kProtectedStride}) {
      std::size_t count = 0;
      while (count <= kWitnesses && bytes[count * stride] == kSyncByte) ++count;
      if (count <= kWitnesses) continue;
      first_packet_ = first_packet_.value_or(next_);
      stride_ = stride;
      is_in_sync_ = true;
      return true;
    }
  }
  return false;
}

}  // namespace framepipe::media
