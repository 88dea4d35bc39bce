// Several sessions on one file, driven by software decoders.

#include <atomic>
#include <chrono>
#include <thread>

#include "core/bytes.h"
#include "core/cpu_device.h"
#include "decode/source.h"
#include "decode/strategy.h"
#include "framepipe/error.h"
#include "tests/decode/harness.h"

namespace framepipe::test {
namespace {

using decode::QueueLimits;

constexpr QueueLimits kAmple{.packets = 1000, .packet_bytes = 1 << 24, .frames = 1000};
constexpr QueueLimits kTight{.packets = 1, .packet_bytes = 1, .frames = 0};

/// The lengths, in shown frames, of the segments that a clip is cut into.
std::vector<int> segment_lengths(const std::filesystem::path& path) {
  decode::OpenedInput input({.path = path});
  decode::SegmentQueue queue(kAmple);
  decode::Splitter splitter(queue, decode::trusted_cuts(input.video));
  decode::EntryFinder entries(*input.video.codec);
  while (auto item = input.demuxer.read()) {
    const decode::Entry entry = entries.classify(*item->packet);
    splitter.push(std::move(item->packet), entry);
  }
  splitter.finish();
  std::vector<int> lengths;
  while (const auto segment = queue.claim_segment(std::nullopt)) {
    int& length = lengths.emplace_back();
    while (const auto coded = queue.next_packet(*segment))
      length += decode::is_shown(*coded->packet);
  }
  return lengths;
}

class TrickyClip : public ClipTest, public testing::WithParamInterface<ClipKind> {};

TEST_P(TrickyClip, IsTheSameHoweverItIsReadOrShared) {
  const auto path = make_clip(GetParam().name, 120, GetParam().options);
  const Reading whole = read_input(path);
  ASSERT_GE(whole.frames.size(), 114);
  ASSERT_EQ(whole.hashes(), hashes_by_ffmpeg(path, whole.recording.format));
  EXPECT_EQ(whole.damage, std::nullopt);
  EXPECT_EQ(whole.log, "");

  for (const int sessions : {1, 3, 7}) {
    for (const QueueLimits& limits : {kAmple, kTight, kSomeRoom}) {
      const Reading shared = read_with_sessions(path, sessions, limits);
      ASSERT_EQ(shared.frames, whole.frames) << sessions << " sessions, " << limits.frames;
      ASSERT_EQ(shared.damage, std::nullopt);
    }
  }

  // Every place in a GOP is a start, both near the beginning and where seeking pays.
  for (const int first : {1, 9, 10, 11, 12, 13, 14, 68, 69, 70, 71, 72, 73, 82, 83, 84, 85, 110}) {
    std::vector<SeenFrame> part(whole.frames.begin() + first, whole.frames.end());
    const std::int64_t origin = part.front().pts;
    for (SeenFrame& frame : part) frame.pts -= origin;
    const Reading rest = read_with_sessions(path, 3, kSomeRoom, {part.front().seconds});
    ASSERT_EQ(rest.frames, part) << "from frame " << first;
    ASSERT_EQ(rest.damage, std::nullopt) << "from frame " << first;

    part.resize(3);
    const Reading few = read_input(path, {.start_seconds = part.front().seconds, .frames = 3});
    ASSERT_EQ(few.frames, part) << "from frame " << first;
    ASSERT_EQ(few.damage, std::nullopt) << "from frame " << first;
  }
}

INSTANTIATE_TEST_SUITE_P(Decode, TrickyClip, testing::ValuesIn(tricky_clips()), name_of_clip);

class Sessions : public ClipTest {
 protected:
  std::filesystem::path make_tricky(const std::string& name, int frames) const {
    for (const ClipKind& kind : tricky_clips())
      if (kind.name == name) return make_clip(name, frames, kind.options);
    throw std::invalid_argument(name);
  }
};

TEST_F(Sessions, SegmentsFollowTheCutsThatCanBeTrusted) {
  using testing::ElementsAre;
  EXPECT_THAT(segment_lengths(make_tricky("h264_b_frames.ts", 40)), ElementsAre(12, 12, 12, 4));
  EXPECT_THAT(segment_lengths(make_tricky("hevc_open_gop.mp4", 40)), ElementsAre(14, 14, 12));
  EXPECT_THAT(segment_lengths(make_tricky("h264_all_key_frames.mp4", 20)), ElementsAre(8, 8, 4));
  EXPECT_THAT(segment_lengths(make_tricky("h264_open_gop.mp4", 40)), ElementsAre(40));
  EXPECT_THAT(segment_lengths(make_tricky("h264_intra_refresh.mp4", 40)), ElementsAre(40));
}

TEST(EntryPoints, NeedTheParameterSetsThatAreInForce) {
  const av::CodecParameters codec = av::make_parameters();
  codec->codec_id = AV_CODEC_ID_H264;
  decode::EntryFinder entries(*codec);
  const auto classify = [&](std::initializer_list<std::uint8_t> unit_types) {
    std::vector<std::uint8_t> bytes;
    for (const std::uint8_t type : unit_types) bytes.insert(bytes.end(), {0, 0, 1, type, 0x80});
    const av::Packet packet = av::make_packet();
    packet->data = bytes.data();
    packet->size = static_cast<int>(bytes.size());
    packet->pts = 0;
    packet->flags = AV_PKT_FLAG_KEY;
    return entries.classify(*packet);
  };
  enum { kSlice = 1, kIdr = 5, kSps = 7, kPps = 8 };
  EXPECT_EQ(classify({kIdr}), decode::Entry::kClosed);
  EXPECT_EQ(classify({kSlice}), decode::Entry::kNone);
  EXPECT_EQ(classify({kPps, kSlice}), decode::Entry::kNone);
  EXPECT_EQ(classify({kIdr}), decode::Entry::kNone);
  EXPECT_EQ(classify({kSps, kPps, kIdr}), decode::Entry::kClosed);
}

TEST(SegmentQueue, LetsLaterSegmentsWorkAheadUpToItsLimit) {
  decode::SegmentQueue queue({.packets = 10, .packet_bytes = 10, .frames = 3});
  queue.begin_segment(false);
  queue.begin_segment(false);
  queue.end_packets();
  const decode::Segment first = *queue.claim_segment(std::nullopt);
  const decode::Segment second = *queue.claim_segment(std::nullopt);
  for (const char* name : {"b", "c", "d"}) queue.push_frame(second, {.fault = name});

  std::atomic<bool> has_pushed = false;
  const std::jthread late([&] {
    queue.push_frame(second, {.fault = "e"});
    has_pushed = true;
    queue.finish_segment(second);
  });
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // its chance to go wrong
  EXPECT_FALSE(has_pushed);
  queue.push_frame(first, {.fault = "a"});
  queue.finish_segment(first);
  std::string order;
  while (const auto decoded = queue.next_frame()) order += decoded->fault;
  EXPECT_EQ(order, "abcde");
}

TEST(SegmentQueue, OffersNoSegmentThatHasNoRoomForAPacket) {
  decode::SegmentQueue queue(kTight);
  const std::jthread reader([&] {
    for (int segment = 0; segment < 3; ++segment) {
      queue.begin_segment(false);
      queue.push_packet({av::make_packet()});
    }
  });
  const decode::Segment first = *queue.claim_segment(std::nullopt);
  queue.next_packet(first);
  queue.claim_segment(std::nullopt);  // by a session that is held up until `first` is finished
  std::this_thread::sleep_for(std::chrono::milliseconds(20));  // the reader's chance to go wrong
  EXPECT_FALSE(queue.claim_segment(first));
  queue.cancel();
}

TEST_F(Sessions, RecoverWhatOneSessionDoesFromACutFile) {
  const auto path = make_clip("cut.mp4", 120, "-c:v libx264 -g 12 -movflags faststart");
  std::filesystem::resize_file(path, std::filesystem::file_size(path) * 2 / 3);
  const Reading alone = read_input(path);
  const Reading shared = read_with_sessions(path, 3, kSomeRoom);
  EXPECT_EQ(shared.hashes(), alone.hashes());
  EXPECT_NE(shared.damage, std::nullopt);
}

TEST_F(Sessions, ASegmentThatShowsNothingCostsTheOneBeforeNoFrame) {
  for (const char* name : {"h264_b_frames.mp4", "hevc_closed_gop.mp4"}) {
    // The edit is made to end just before the last frame, which is a key frame.
    const auto path = make_tricky(name, 25);
    std::string bytes = read_file(path);
    constexpr std::size_t kToDuration = 12;
    constexpr int kMilliseconds = 800;
    bytes.replace(bytes.rfind("elst") + kToDuration, 4, to_big_endian(kMilliseconds, 4));
    write_file(path, bytes);
    ASSERT_THAT(segment_lengths(path), testing::ElementsAre(12, 12, 0)) << name;

    const Reading shared = read_with_sessions(path, 1, kSomeRoom);
    EXPECT_EQ(shared.frames, read_input(path).frames) << name;
    EXPECT_EQ(shared.damage, std::nullopt) << name;
  }
}

TEST_F(Sessions, AFailureInOneEndsThemAll) {
  const auto device = open_cpu_device(1);
  decode::OpenedInput input({.path = make_tricky("h264_b_frames.mp4", 120)});
  decode::Strategy strategy = shared_by(3, input, *device, kSomeRoom);
  std::atomic<int> made = 0;
  strategy.make_decoder = [&made, make = strategy.make_decoder](auto detached) {
    if (++made == 2) throw OutOfMemory("no room for a second session");
    return make(std::move(detached));
  };
  const auto source = decode::make_source(input, strategy, {});
  EXPECT_THROW(read_source(*source, *device), OutOfMemory);
}

}  // namespace
}  // namespace framepipe::test
