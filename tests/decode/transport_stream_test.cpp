#include "media/transport_stream.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "core/bytes.h"

namespace framepipe::test {
namespace {

using namespace media;
using ::testing::ElementsAre;

/// Packets of the PIDs 1, 2 and so on, each with that many bytes of nothing around it.
std::string numbered_packets(int count, std::size_t before = 0, std::size_t after = 0) {
  std::string bytes;
  for (int pid = 1; pid <= count; ++pid) {
    std::string packet = kSyncByte + to_big_endian(pid, 2) + '\x10';
    packet.resize(kTransportPacketBytes + after);
    bytes.append(before, '\0').append(packet);
  }
  return bytes;
}

/// With -1 where sync was lost.
std::vector<int> pids_found(TransportFramer& framer, std::string_view bytes, std::size_t step) {
  std::vector<int> pids;
  for (std::size_t start = 0; start < bytes.size(); start += step) {
    framer.append(bytes.substr(start, step));
    while (const auto found = framer.next()) {
      pids.push_back(found->packet ? found->packet->pid : -1);
      EXPECT_EQ(bytes[found->position] == kSyncByte, found->packet.has_value());
    }
  }
  return pids;
}

TEST(TransportFramer, FindsPacketsOfEachSizeHoweverTheBytesCome) {
  for (const std::string& bytes :
       {numbered_packets(5), numbered_packets(5, 4), numbered_packets(5, 0, 16)}) {
    for (const std::size_t step : {1, 7, 188, 4096}) {
      TransportFramer framer;
      EXPECT_THAT(pids_found(framer, bytes, step), ElementsAre(1, 2, 3, 4, 5));
      EXPECT_FALSE(framer.ends_in_mid_packet());
      framer.append("cut");
      EXPECT_TRUE(framer.ends_in_mid_packet());
    }
  }
}

TEST(TransportFramer, SaysWhereSyncIsLostAndFindsItAgain) {
  const std::string bytes = "noise" + numbered_packets(4) + "noise" + numbered_packets(4);
  TransportFramer framer;
  EXPECT_THAT(pids_found(framer, bytes, 100), ElementsAre(1, 2, 3, 4, -1, 1, 2, 3, 4));
}

TEST(TransportPacket, HasItsHeadersFieldsAndThePayloadAfterTheAdaptationField) {
  std::string bytes = "\x47\x41\x02\x3B\x01\x80";
  bytes.resize(kTransportPacketBytes, 'p');
  const TransportPacket packet = parse_transport_packet(bytes);
  EXPECT_EQ(packet.pid, 0x102);
  EXPECT_EQ(packet.counter, 11);
  EXPECT_TRUE(packet.starts_unit && packet.is_discontinuous && packet.has_payload);
  EXPECT_EQ(packet.payload, std::string(182, 'p'));
}

TEST(ProgramMap, IsReadAsItWasWrittenOverSeveralPackets) {
  const ProgramMap map{.number = 7,
                       .pcr_pid = 0x100,
                       .descriptors = {{0x25, std::string(250, 'd')}},
                       .entries = {{0x1B, 0x100, {}}, {kMetadataType, 0x101, {{0x26, "KLVA"}}}}};
  unsigned counter = 0;
  const std::string packets = program_map_packets(map, 0x20, counter);
  ASSERT_EQ(counter, 2U);
  SectionAssembler assembler;
  EXPECT_TRUE(assembler.add(parse_transport_packet(part_of(packets, 0, 188))).empty());
  const auto sections = assembler.add(parse_transport_packet(part_of(packets, 188)));
  ASSERT_EQ(sections.size(), 1U);
  EXPECT_TRUE(has_right_checksum(sections[0]));
  EXPECT_EQ(parse_program_map(sections[0]), map);
}

}  // namespace
}  // namespace framepipe::test
