#include <algorithm>
#include <iterator>

#include "core/cpu_device.h"
#include "decode/timeline/track_cutter.h"
#include "media/ffmpeg.h"
#include "tests/decode/harness.h"

namespace framepipe::test {
namespace {

using testing::HasSubstr;

class Timeline : public ClipTest {
 protected:
  /// Five seconds, with sound as track 1.
  std::filesystem::path make_talkie(const std::string& name, const std::string& options = "") {
    return make_clip(name, 150,
                     "-f lavfi -i sine=duration=5:sample_rate=48000 " + options +
                         " -c:v libx264 -preset veryfast -g 15 -c:a aac");
  }
};

std::vector<SeenPacket> packets_of(const Reading& reading, int track) {
  std::vector<SeenPacket> packets;
  std::copy_if(reading.packets.begin(), reading.packets.end(), std::back_inserter(packets),
               [&](const SeenPacket& packet) { return packet.track == track; });
  return packets;
}

TEST_F(Timeline, SoundIsCutToTheFrames) {
  constexpr double kPacketSeconds = 1024.0 / 48000;
  constexpr double kTick = 0.0011;
  for (const char* name : {"a.mp4", "a.mkv", "a.ts"}) {
    const auto path = make_talkie(name);
    for (const Trim& trim : {Trim{3.1, 1.0, {}}, Trim{3.09, {}, 30}, Trim{0, 1.0, {}}}) {
      SCOPED_TRACE(std::string(name) + " from " + std::to_string(trim.start_seconds));
      const Reading reading = read_input(path, trim);
      ASSERT_EQ(reading.frames.size(), 30);
      EXPECT_EQ(reading.recording.expected_frames, 30);
      EXPECT_EQ(reading.frames.front().index, trim.start_seconds > 0 ? 93 : 0);
      EXPECT_EQ(reading.frames.front().pts, 0);

      const std::vector<SeenPacket>& sound = reading.packets;
      ASSERT_FALSE(sound.empty());
      EXPECT_NEAR(sound.front().start, -kPacketSeconds / 2, kPacketSeconds / 2 + kTick);
      EXPECT_NEAR(sound.back().end, 1 + kPacketSeconds / 2, kPacketSeconds / 2 + kTick);
      for (std::size_t at = 1; at < sound.size(); ++at)
        ASSERT_NEAR(sound[at].start, sound[at - 1].end, kTick);
    }
  }
}

TEST_F(Timeline, SoundThatStartsFirstIsKeptInStep) {
  const Reading reading =
      read_input(make_talkie("late.mkv", "-vf setpts=PTS+0.5/TB -fps_mode passthrough"));
  ASSERT_EQ(reading.frames.size(), 150);
  EXPECT_NEAR(reading.packets.front().start, 0, 0.03);
  EXPECT_NEAR(reading.frames.front().pts * reading.recording.time_base.value(), 0.5, 0.03);
  EXPECT_EQ(reading.frames.front().seconds, 0);
}

TEST_F(Timeline, JoinedTransportStreamsPlayOn) {
  const std::string piece = read_file(make_talkie("piece.ts", "-output_ts_offset 3600"));
  write_file(folder / "joined.ts", piece + piece);
  const Reading reading = read_input(folder / "joined.ts");
  ASSERT_EQ(reading.frames.size(), 300);
  EXPECT_EQ(reading.log, "");
  EXPECT_EQ(reading.damage, std::nullopt);
  EXPECT_NEAR(reading.frames.back().seconds, 10, 0.2);
  const double video_jump = reading.frames[150].seconds;
  EXPECT_NEAR(reading.packets[reading.packets.size() / 2].start, video_jump, 0.001);
}

TEST_F(Timeline, CuesAndChaptersAreCutToThePart) {
  write_file(folder / "cues.srt",
             "1\n00:00:00,000 --> 00:00:01,000\nA\n\n2\n00:00:01,000 --> 00:00:03,500\nB\n\n"
             "3\n00:00:03,500 --> 00:00:04,500\nC\n\n4\n00:00:04,500 --> 00:00:05,000\nD\n");
  write_file(folder / "chapters.txt",
             ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=2\ntitle=Climb\n"
             "[CHAPTER]\nTIMEBASE=1/1\nSTART=2\nEND=5\ntitle=Survey\n");
  const std::string inputs = "-i " + (folder / "cues.srt").string() + " -i " +
                             (folder / "chapters.txt").string() + " -map_chapters 2 -g 15 -c:s ";
  for (const auto& path :
       {make_clip("a.mp4", 150, inputs + "mov_text"), make_clip("a.mkv", 150, inputs + "srt")}) {
    const Reading reading = read_input(path, {.start_seconds = 3, .duration_seconds = 1});
    const std::vector<SeenPacket> cues = packets_of(reading, 1);
    ASSERT_EQ(cues.size(), 2) << path;
    EXPECT_EQ(cues[0].start, 0);
    EXPECT_DOUBLE_EQ(cues[0].end, 0.5);
    EXPECT_DOUBLE_EQ(cues[1].start, 0.5);
    EXPECT_DOUBLE_EQ(cues[1].end, 1);
    ASSERT_EQ(reading.recording.chapters.size(), 1);
    EXPECT_EQ(reading.recording.chapters[0].tags.at("title"), "Survey");
    EXPECT_EQ(reading.recording.chapters[0].start_seconds, 0);
    EXPECT_EQ(reading.recording.chapters[0].end_seconds, 1);
  }
}

TEST_F(Timeline, AnAttachedPictureIsNotTheVideoAndSurvivesATrim) {
  const auto cover = make_clip("cover.jpg", 1, "", "320x240");
  const auto path = make_clip(
      "a.mp4", 120,
      "-i " + cover.string() + " -map 1 -map 0 -c:0 copy -disposition:0 attached_pic -g 15");
  const auto input = decode::open_input({.path = path, .trim = {.start_seconds = 3}});
  EXPECT_EQ(input->recording().format.width, 96);
  EXPECT_EQ(input->recording().other_tracks.at(0).kind, media::TrackKind::kPicture);
  int pictures = 0;
  const auto device = open_cpu_device(1);
  const auto source = input->decode(*device, {}, [&](const AVPacket&) { ++pictures; });
  EXPECT_TRUE(source->next());
  EXPECT_EQ(pictures, 1);
}

TEST(TrackCutter, GivesEveryPacketBothItsTimes) {
  const media::Recording recording{.time_base = {1, 30},
                                   .other_tracks = {{.index = 1, .time_base = {1, 1000}}}};
  std::vector<std::int64_t> times;
  decode::TrackCutter cutter(recording, 0, [&](const AVPacket& packet) {
    times.insert(times.end(), {packet.pts, packet.dts});
  });
  for (const std::int64_t pts : {AV_NOPTS_VALUE, std::int64_t{200}}) {
    av::Packet packet = av::make_packet();
    packet->stream_index = 1;
    packet->pts = pts;
    cutter.offer(std::move(packet), 3);
  }
  cutter.begin(0);
  cutter.release(30, true);
  EXPECT_THAT(times, testing::ElementsAre(100, 100, 200, 200));
}

TEST_F(Timeline, EachFrameLastsUntilTheNext) {
  const Reading reading = read_input(make_clip(
      "vfr.mp4", 30, "-vf select=lt(n\\,10)+not(mod(n\\,5)) -fps_mode passthrough -c:v libx264"));
  ASSERT_EQ(reading.frames.size(), 14);
  const auto frames_long = [&](int index) {
    return reading.frames[index].duration * reading.recording.time_base.value() * 30;
  };
  EXPECT_DOUBLE_EQ(frames_long(0), 1);
  EXPECT_DOUBLE_EQ(frames_long(10), 5);
  EXPECT_DOUBLE_EQ(frames_long(13), 1);
}

TEST_F(Timeline, ARepeatedTimestampIsNudged) {
  const Reading reading =
      read_input(make_clip("a.mkv", 10, R"(-bf 0 -bsf:v setts=ts=if(eq(N\,5)\,PREV_INPTS\,PTS))"));
  ASSERT_EQ(reading.frames.size(), 10);
  EXPECT_EQ(reading.frames[5].pts, reading.frames[4].pts + 1);
  EXPECT_EQ(reading.frames[6].pts, 200);
  EXPECT_THAT(reading.log, HasSubstr("nudged"));
}

TEST_F(Timeline, StreamsWithoutTimestampsFollowTheirRate) {
  for (const char* name : {"raw.h264", "a.avi"}) {
    const auto path = make_clip(name, 30, "-c:v libx264 -g 10");
    const Reading whole = read_input(path);
    ASSERT_EQ(whole.frames.size(), 30) << name;
    EXPECT_NEAR(whole.frames.back().seconds, 29.0 / 30, 0.001) << name;
    EXPECT_EQ(read_input(path, {.start_seconds = 0.5}).frames.front().hash, whole.frames[15].hash);
  }
}

TEST_F(Timeline, InterlacedVideoKeepsItsFieldOrderAndTrimsExactly) {
  const auto path = make_clip("a.ts", 30, "-vf setfield=bff -flags +ildct -c:v libx264 -g 10");
  const Reading part = read_input(path, {.start_seconds = 0.5});
  EXPECT_EQ(part.recording.format.field_order, FieldOrder::kBottomFirst);
  ASSERT_EQ(part.frames.size(), 15);
  EXPECT_EQ(part.frames.front().index, 15);
}

TEST_F(Timeline, AStartAfterTheEndIsAnError) {
  EXPECT_THAT(error_of_reading(make_clip("a.mp4", 90, "-g 10"), {.start_seconds = 60}),
              HasSubstr("after its last frame"));
}

}  // namespace
}  // namespace framepipe::test
