#include "encode/network/send_queue.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <utility>
#include <vector>

namespace framepipe::test {
namespace {

/// Ten frames a second, with a key frame in every four, and a packet of sound after each.
class Sending : public testing::Test {
 protected:
  void write(int frames, int bytes = 1) {
    for (int i = 0; i < frames; ++i, ++next) {
      for (const int stream : {0, 1}) {
        av::Packet packet = av::make_packet();
        av::check(av_new_packet(packet.get(), stream == 0 ? bytes : 1), "make a packet");
        packet->stream_index = stream;
        packet->pts = next;
        packet->flags = stream == 1 || next % 4 == 0 ? AV_PKT_FLAG_KEY : 0;
        queue.push(std::move(packet), 0.1 * next);
      }
    }
  }

  std::vector<std::int64_t> take_frames() {
    std::vector<std::int64_t> times;
    while (!queue.empty())
      if (const av::Packet packet = queue.pop(); packet->stream_index == 0)
        times.push_back(packet->pts);
    return times;
  }

  encode::SendQueue queue;
  int next = 0;
};

TEST_F(Sending, KeepsASecondAtMostAndStartsAtAKeyFrame) {
  write(1001);
  EXPECT_THAT(take_frames(), testing::ElementsAre(992, 993, 994, 995, 996, 997, 998, 999, 1000));
  EXPECT_EQ(queue.frames_dropped(), 992);
}

TEST_F(Sending, StaysWithinItsMemory) {
  write(6, 9 << 20);
  EXPECT_THAT(take_frames(), testing::ElementsAre(4, 5));
}

TEST_F(Sending, ANewReceiverWaitsForAKeyFrame) {
  write(1);
  take_frames();
  write(1);
  queue.skip_to_key_frame();
  write(4);
  EXPECT_THAT(take_frames(), testing::ElementsAre(4, 5));
  EXPECT_EQ(queue.frames_dropped(), 3);
}

}  // namespace
}  // namespace framepipe::test
