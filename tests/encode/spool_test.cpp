#include <algorithm>
#include <deque>
#include <random>
#include <tuple>

#include "core/bytes.h"
#include "framepipe/error.h"
#include "media/packet_spool.h"
#include "tests/encode/sink_fixture.h"

namespace framepipe::test {
namespace {

av::Packet numbered_packet(int number, int size) {
  av::Packet packet = av::make_packet();
  av_new_packet(packet.get(), size);
  std::fill_n(packet->data, size, number);
  packet->pts = number;
  packet->dts = number - 1;
  packet->duration = number + 1;
  packet->stream_index = number % 3;
  packet->flags = number % 2;
  if (number % 5 == 0)
    std::fill_n(av_packet_new_side_data(packet.get(), AV_PKT_DATA_SKIP_SAMPLES, 10), 10, number);
  return packet;
}

auto contents_of(const AVPacket& packet) {
  std::size_t size = 0;
  const std::uint8_t* side = av_packet_get_side_data(&packet, AV_PKT_DATA_SKIP_SAMPLES, &size);
  return std::tuple(packet.pts, packet.dts, packet.duration, packet.stream_index, packet.flags,
                    as_text(av::bytes_of(packet)), as_text(std::span(side, size)));
}

TEST(PacketSpool, GivesBackEveryPacketWholeAndInOrder) {
  const TempFolder folder;
  media::PacketSpool spool(100'000);
  spool.spill_into(folder.path());
  std::deque<av::Packet> wanted;
  std::mt19937 random(1);
  int number = 0;
  for (const auto& [pushes, pops] :
       {std::pair(300, 100), {200, 400}, {3, 2}, {250, 240}, {5, 16}}) {
    for (int push = 0; push < pushes; ++push) {
      const int size = ++number % 7 == 0 ? 0 : static_cast<int>(random() % 40'000);
      spool.push(av::clone(*wanted.emplace_back(numbered_packet(number, size))));
    }
    EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
    for (int pop = 0; pop < pops; ++pop, wanted.pop_front()) {
      ASSERT_EQ(spool.front().pts, wanted.front()->pts);
      const av::Packet packet = spool.pop();
      ASSERT_TRUE(contents_of(*packet) == contents_of(*wanted.front())) << packet->pts;
    }
    EXPECT_EQ(spool.empty(), wanted.empty());
  }
}

TEST(PacketSpool, KeepsToMemoryIfItCanMakeNoFile) {
  const TempFolder folder;
  const LogCapture log;
  media::PacketSpool spool(0);
  spool.spill_into(folder / "missing");
  for (int number = 0; number < 3; ++number) spool.push(numbered_packet(number, 1 << 20));
  for (int number = 0; number < 3; ++number) EXPECT_EQ(spool.pop()->pts, number);
  EXPECT_THAT(log.text, testing::HasSubstr("stay in memory"));
}

TEST(PacketSpool, NamesTheFolderThatIsFull) {
  const TempFolder folder;
  media::PacketSpool spool(0);
  spool.spill_into(folder.path());
  spool.push(numbered_packet(1, 1));
  const FileSizeLimit limit(1000);
  EXPECT_THAT([&] { spool.push(numbered_packet(2, 2 << 20)); },
              testing::ThrowsMessage<Error>(testing::HasSubstr(folder.path().string())));
}

}  // namespace
}  // namespace framepipe::test
