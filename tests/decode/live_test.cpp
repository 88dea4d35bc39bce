// The parts of a live feed that decide by the time, which here is only a number.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <utility>
#include <vector>

#include "decode/live/backlog.h"
#include "decode/live/feed_clock.h"
#include "decode/strategy.h"

namespace framepipe::test {
namespace {

av::Packet feed_packet(int stream, std::int64_t time, bool is_key = false, int bytes = 1) {
  av::Packet packet = av::make_packet();
  av::check(av_new_packet(packet.get(), bytes), "make a packet");
  packet->stream_index = stream;
  packet->pts = packet->dts = time;
  packet->flags = is_key ? AV_PKT_FLAG_KEY : 0;
  return packet;
}

/// Ten frames a second, of which every `gop`-th is a key frame, each with a packet of sound.
class FeedBacklog : public testing::Test {
 protected:
  void receive(int frames, int bytes = 1, double seconds_apart = 0.1) {
    for (int i = 0; i < frames; ++i, ++next) {
      now += seconds_apart;
      backlog.push({.packet = feed_packet(0, next, next % gop == 0, bytes), .arrival = now});
      backlog.push({.packet = feed_packet(1, next), .arrival = now});
    }
  }

  /// Empties it, and returns the times of one stream's packets.
  std::vector<std::int64_t> take(int stream) {
    std::vector<std::int64_t> times;
    while (!backlog.empty()) {
      const decode::Demuxed item = backlog.pop();
      gaps += item.frames_dropped;
      if (item.packet->stream_index == stream) times.push_back(item.packet->pts);
    }
    return times;
  }

  decode::Backlog backlog{0, 0.1, 1};
  double now = 100;
  int next = 0;
  int gop = 10;
  std::int64_t gaps = 0;
};

TEST_F(FeedBacklog, ASlowStartLosesNothingButMustBeWorkedOff) {
  receive(50);
  backlog.begin(now);
  receive(5);
  EXPECT_EQ(backlog.frames_dropped(), 0);
  EXPECT_FALSE(backlog.is_overdue(now - 5, now));
  EXPECT_TRUE(backlog.is_overdue(now + 60 - 1.1, now + 60));
  EXPECT_FALSE(backlog.is_overdue(now + 60 - 0.9, now + 60));
}

TEST_F(FeedBacklog, ADecoderThatIsBehindGoesOnAtAKeyFrame) {
  backlog.begin(now);
  receive(1005);
  const std::vector<std::int64_t> times = take(0);
  EXPECT_THAT(times.front(), testing::AnyOf(990, 1000));
  EXPECT_EQ(times.front() + std::ssize(times), 1005);
  EXPECT_EQ(backlog.frames_dropped(), times.front());
  EXPECT_EQ(gaps, times.front());
}

TEST_F(FeedBacklog, SoundOutlastsDroppedFrames) {
  backlog.begin(now);
  receive(100);
  EXPECT_GT(backlog.frames_dropped(), 0);
  EXPECT_EQ(take(1).size(), 100);
}

TEST_F(FeedBacklog, NewParameterSetsOutlastThemToo) {
  backlog.begin(now);
  av::Packet packet = feed_packet(0, -1, true);
  av_packet_new_side_data(packet.get(), AV_PKT_DATA_NEW_EXTRADATA, 4);
  backlog.push({.packet = std::move(packet), .arrival = now});
  receive(101);
  EXPECT_THAT(take(0), testing::ElementsAre(-1, 100));
}

TEST_F(FeedBacklog, StaysWithinItsMemoryWithNoKeyFrames) {
  gop = 100;
  receive(20, 4 << 20);
  EXPECT_THAT(take(0), testing::IsEmpty());
  receive(82);
  EXPECT_THAT(take(0), testing::ElementsAre(100, 101));
  EXPECT_EQ(backlog.frames_dropped(), 100);
}

TEST_F(FeedBacklog, ARecordingThatComesFasterThanItPlaysIsWaitedFor) {
  backlog.begin(now);
  receive(200, 1, 0.001);
  EXPECT_FALSE(backlog.is_full());
  receive(17, 4 << 20, 10);
  EXPECT_TRUE(backlog.is_full());
  EXPECT_FALSE(backlog.is_overdue(0, now));
  EXPECT_EQ(take(0).size(), 217);
}

/// Times are in milliseconds, and frames are 40 apart.
class FeedTimes : public testing::Test {
 protected:
  std::int64_t video(std::int64_t time, double arrival) {
    const av::Packet packet = feed_packet(0, time);
    clock.mend_video(*packet, arrival);
    return packet->pts;
  }

  /// Its own clock is twice as fine. -1 if it is dropped.
  std::int64_t sound(std::int64_t time, double arrival) {
    const av::Packet packet = feed_packet(1, 2 * time);
    return clock.mend_other(*packet, {1, 2000}, arrival) ? packet->pts / 2 : -1;
  }

  decode::FeedClock clock{{1, 1000}, 40};
};

TEST_F(FeedTimes, JitterAndLossChangeNothing) {
  EXPECT_EQ(video(5000, 1.0), 5000);
  EXPECT_EQ(video(5040, 1.9), 5040);
  EXPECT_EQ(sound(4800, 1.9), 4800);
  EXPECT_EQ(video(65'000, 61.0), 65'000);
  EXPECT_EQ(sound(65'010, 61.0), 65'010);
}

TEST_F(FeedTimes, AJumpWithNoPauseIsClosedUp) {
  video(5000, 1.0);
  EXPECT_EQ(video(0, 1.05), 5040);
  EXPECT_EQ(video(900'000, 1.08), 5080);
  EXPECT_EQ(video(40, 1.12), 5120);
}

TEST_F(FeedTimes, ASpoiltPresentationTimeIsPulledIn) {
  for (const auto& [given, mended] : {std::pair(5120, 5120), std::pair(9'000'000, 5000)}) {
    const av::Packet packet = feed_packet(0, 5000);
    packet->pts = given;
    clock.mend_video(*packet, 1.0);
    EXPECT_EQ(packet->pts, mended);
  }
}

TEST_F(FeedTimes, ASenderThatReturnsLeavesAGapAsLongAsItsAbsence) {
  video(5000, 1.0);
  video(5040, 21.0);  // the demuxer has held this one
  clock.restart();
  EXPECT_NEAR(video(5080, 21.0), 25'000, 25);
}

TEST_F(FeedTimes, SoundCrossesAJumpInStepWithTheVideo) {
  video(50'000, 1.0);
  EXPECT_EQ(sound(50'000, 1.0), 50'000);
  EXPECT_EQ(sound(0, 1.02), 50'020);  // before the video has shown the jump
  EXPECT_EQ(video(0, 1.04), 50'040);
  EXPECT_EQ(sound(20, 1.04), 50'060);
  EXPECT_EQ(video(9'000'000, 1.08), 50'080);
  EXPECT_EQ(sound(40, 1.08), 50'080);  // after it has
  EXPECT_EQ(sound(8'999'990, 1.08), -1);
  EXPECT_EQ(sound(9'000'020, 1.1), 50'100);
}

TEST(FeedDecoder, TakesFurtherThreadsOnlyIfOneCannotKeepUp) {
  const auto threads = [](double pixels, double rate) {
    return decode::threads_to_keep_up({.frame_pixels = pixels, .frame_bits = pixels / 10}, rate);
  };
  EXPECT_EQ(threads(1920 * 1080, 30), 1);
  EXPECT_GT(threads(3840 * 2160, 60), 2);
}

}  // namespace
}  // namespace framepipe::test
