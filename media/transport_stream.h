#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// The parts of an MPEG-2 transport stream (ITU-T H.222.0) that FFmpeg neither shows nor takes.
namespace framepipe::media {

inline constexpr std::size_t kTransportPacketBytes = 188;
inline constexpr char kSyncByte = 0x47;
inline constexpr int kNullPid = 0x1FFF;

/// AVCHD puts four bytes of time before each packet, and DVB 16 of parity after it. FFmpeg's
/// positions count them as coming before it, so they are early by up to this.
inline constexpr int kMostBytesBetweenPackets = 16;

struct TransportPacket {
  int pid = 0;
  int counter = 0;                ///< of continuity, which only a packet with a payload advances
  bool starts_unit = false;       ///< a PES packet or a section starts in it
  bool is_discontinuous = false;  ///< by its own word
  bool has_payload = false;
  std::string_view payload;
};

/// `bytes` has kTransportPacketBytes.
TransportPacket parse_transport_packet(std::string_view bytes);

/// Finds the packets in a run of bytes, which may start anywhere and have gaps or noise.
class TransportFramer {
 public:
  struct Found {
    std::int64_t position = 0;              ///< of the sync byte
    std::optional<TransportPacket> packet;  ///< empty if one was due there, and is not
  };

  /// `position` is that of the first byte.
  explicit TransportFramer(std::int64_t position = 0) : next_(position), end_(position) {}

  /// Ends the life of the payloads that `next` has given.
  void append(std::string_view bytes);

  /// Empty if it needs more bytes.
  std::optional<Found> next();

  /// The position of the next byte to append.
  std::int64_t end() const { return end_; }

  /// Whether the bytes since the first packet are not a whole number of packets.
  bool ends_in_mid_packet() const;

 private:
  std::string_view unread() const;
  bool find_sync();

  std::string bytes_;  ///< those before `end_`
  std::int64_t next_;  ///< where the next sync byte is looked for
  std::int64_t end_;
  std::optional<std::int64_t> first_packet_;
  int stride_ = 0;
  bool is_in_sync_ = false;
};

}  // namespace framepipe::media
