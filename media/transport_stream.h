#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// The parts of an MPEG-2 transport stream (ITU-T H.222.0) that FFmpeg neither shows nor takes.
namespace framepipe::media {

inline constexpr std::size_t kTransportPacketBytes = 188;
inline constexpr char kSyncByte = 0x47;
inline constexpr int kNullPid = 0x1FFF;

/// AVCHD puts four bytes of time before each packet, and DVB 16 of parity after it. FFmpeg's
/// positions count them as coming before it, so they are early by up to this.
inline constexpr int kMostBytesBetweenPackets = 16;

/// What starts a PES packet, before its stream id.
inline constexpr std::string_view kPesPrefix{"\0\0\1", 3};

// Two stream types, in which asynchronous and synchronous KLV travel.
inline constexpr int kPrivateDataType = 0x06;
inline constexpr int kMetadataType = 0x15;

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

struct ProgramDescriptor {
  int tag = 0;
  std::string body;

  bool operator==(const ProgramDescriptor&) const = default;
};

/// What a program map says of one stream.
struct ProgramEntry {
  int stream_type = 0;
  int pid = 0;
  std::vector<ProgramDescriptor> descriptors;

  bool operator==(const ProgramEntry&) const = default;
};

struct ProgramMap {
  int number = 0;
  int pcr_pid = 0;
  std::vector<ProgramDescriptor> descriptors;
  std::vector<ProgramEntry> entries;

  bool operator==(const ProgramMap&) const = default;
};

/// Joins the packets of one PID into sections.
class SectionAssembler {
 public:
  /// Returns the sections that this packet completes.
  std::vector<std::string> add(const TransportPacket& packet);

 private:
  void take_sections(std::vector<std::string>& sections);

  std::string pending_;
};

bool has_right_checksum(std::string_view section);

/// Empty unless the section is a well-formed program map. Its checksum is not tested.
std::optional<ProgramMap> parse_program_map(std::string_view section);

/// The transport packets of a program map, which `counter` numbers. Throws an Error if it is too
/// long for a section.
std::string program_map_packets(const ProgramMap& map, int pid, unsigned& counter);

}  // namespace framepipe::media
