#include "media/transport_stream.h"

extern "C" {
#include <libavutil/bswap.h>
#include <libavutil/crc.h>
}

#include "core/bytes.h"
#include "framepipe/error.h"

namespace framepipe::media {
namespace {

constexpr int kPlainStride = kTransportPacketBytes;
constexpr int kTimedStride = kPlainStride + 4;
constexpr int kProtectedStride = kPlainStride + kMostBytesBetweenPackets;

constexpr char kProgramMapTable = 0x02;
constexpr char kStuffing = '\xFF';
constexpr std::size_t kTransportHeaderBytes = 4;
constexpr std::size_t kSectionHeaderBytes = 3;
constexpr std::size_t kChecksumBytes = 4;
constexpr std::size_t kLongestSection = 0xFFF;

int pid_at(std::string_view bytes, std::size_t offset) {
  return static_cast<int>(big_endian(part_of(bytes, offset, 2)) & 0x1FFF);
}

std::size_t length_at(std::string_view bytes, std::size_t offset) {
  return big_endian(part_of(bytes, offset, 2)) & kLongestSection;
}

std::uint32_t checksum_of(std::string_view bytes) {
  const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.data());
  return av_bswap32(av_crc(av_crc_get_table(AV_CRC_32_IEEE), ~0U, data, bytes.size()));
}

/// Takes a length, and descriptors of that length, off `bytes`. False if they do not fit.
bool take_descriptors(std::string_view& bytes, std::vector<ProgramDescriptor>& descriptors) {
  const std::size_t length = length_at(bytes, 0);
  if (2 + length > bytes.size()) return false;
  for (std::string_view rest = bytes.substr(2, length); rest.size() >= 2;) {
    const std::size_t size = byte_at(rest, 1);
    if (2 + size > rest.size()) break;
    descriptors.push_back({byte_at(rest, 0), std::string(rest.substr(2, size))});
    rest.remove_prefix(2 + size);
  }
  bytes.remove_prefix(2 + length);
  return true;
}

std::string descriptor_loop(const std::vector<ProgramDescriptor>& descriptors) {
  std::string loop;
  for (const ProgramDescriptor& descriptor : descriptors) {
    loop += to_big_endian(descriptor.tag, 1) + to_big_endian(descriptor.body.size(), 1);
    loop += descriptor.body;
  }
  return to_big_endian(0xF000 | loop.size(), 2) + loop;
}

std::string program_map_section(const ProgramMap& map) {
  constexpr std::string_view kOnlyVersionAndSection{"\xC1\0\0", 3};
  std::string body = to_big_endian(map.number, 2).append(kOnlyVersionAndSection);
  body += to_big_endian(0xE000 | map.pcr_pid, 2) + descriptor_loop(map.descriptors);
  for (const ProgramEntry& entry : map.entries) {
    body += to_big_endian(entry.stream_type, 1) + to_big_endian(0xE000 | entry.pid, 2);
    body += descriptor_loop(entry.descriptors);
  }
  const std::size_t length = body.size() + kChecksumBytes;
  if (length > kLongestSection) throw Error("the streams' descriptors do not fit one program map");
  const std::string section = kProgramMapTable + to_big_endian(0xB000 | length, 2) + body;
  return section + to_big_endian(checksum_of(section), kChecksumBytes);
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

std::vector<std::string> SectionAssembler::add(const TransportPacket& packet) {
  std::vector<std::string> sections;
  // A pointer gives the bytes that still belong to the section before.
  const std::size_t pointer = byte_at(packet.payload, 0);
  if (!pending_.empty()) {
    pending_ += packet.starts_unit ? part_of(packet.payload, 1, pointer) : packet.payload;
    take_sections(sections);
  }
  if (packet.starts_unit) {
    pending_ = part_of(packet.payload, 1 + pointer);
    take_sections(sections);
  }
  return sections;
}

void SectionAssembler::take_sections(std::vector<std::string>& sections) {
  while (!pending_.starts_with(kStuffing)) {
    const std::size_t size = kSectionHeaderBytes + length_at(pending_, 1);
    if (pending_.size() < size) return;
    sections.push_back(pending_.substr(0, size));
    pending_.erase(0, size);
  }
  pending_.clear();
}

bool has_right_checksum(std::string_view section) { return checksum_of(section) == 0; }

std::optional<ProgramMap> parse_program_map(std::string_view section) {
  constexpr std::size_t kFixedBytes = 10;
  if (!section.starts_with(kProgramMapTable) || section.size() < kFixedBytes + kChecksumBytes)
    return std::nullopt;
  ProgramMap map{.number = static_cast<int>(big_endian(section.substr(3, 2))),
                 .pcr_pid = pid_at(section, 8)};
  std::string_view rest =
      section.substr(kFixedBytes, section.size() - kFixedBytes - kChecksumBytes);
  if (!take_descriptors(rest, map.descriptors)) return std::nullopt;
  while (!rest.empty()) {
    map.entries.push_back({.stream_type = byte_at(rest, 0), .pid = pid_at(rest, 1)});
    rest = part_of(rest, 3);
    if (!take_descriptors(rest, map.entries.back().descriptors)) return std::nullopt;
  }
  return map;
}

std::string program_map_packets(const ProgramMap& map, int pid, unsigned& counter) {
  constexpr std::size_t kPayloadBytes = kTransportPacketBytes - kTransportHeaderBytes;
  const std::string payload = '\0' + program_map_section(map);  // after the pointer
  std::string packets;
  for (std::size_t start = 0; start < payload.size(); start += kPayloadBytes) {
    std::string packet = kSyncByte + to_big_endian((start == 0 ? 0x4000 : 0) | pid, 2);
    packet += to_big_endian(0x10 | (counter++ & 0xF), 1) + payload.substr(start, kPayloadBytes);
    packet.resize(kTransportPacketBytes, kStuffing);
    packets += packet;
  }
  return packets;
}

}  // namespace framepipe::media
