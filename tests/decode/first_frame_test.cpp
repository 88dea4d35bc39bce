// Captures that start in mid-GOP, and frames that are lost later on.

#include <fmt/core.h>

#include <numeric>

#include "core/log.h"
#include "tests/decode/harness.h"

namespace framepipe::test {
namespace {

using testing::HasSubstr;

constexpr int kSourceFrames = 70;

struct CaptureKind {
  std::string name;  ///< its extension is that of the bare stream
  std::string options;
  int packets_missed = 0;
  int first_whole_frame = 0;  ///< of the source
};

const std::string kX264 =
    "-c:v libx264 -preset veryfast -x264-params scenecut=0:b-adapt=0:keyint=14:";
const std::string kX265 =
    "-c:v libx265 -preset ultrafast -x265-params log-level=error:scenecut=0:bframes=3:keyint=14:";

std::vector<std::int64_t> indices_of(const Reading& reading) {
  std::vector<std::int64_t> indices;
  indices.reserve(reading.frames.size());
  for (const SeenFrame& frame : reading.frames) indices.push_back(frame.index);
  return indices;
}

/// A copy of `clip` in which one packet of the video is noise.
std::filesystem::path with_ruined_packet(const std::filesystem::path& clip, int number) {
  auto copy = clip.parent_path() / ("ruined" + clip.extension().string());
  ffmpeg({"-y", "-i", clip, "-c", "copy", "-bsf:v",
          fmt::format(R"(noise=amount=eq(n\,{}))", number), copy});
  return copy;
}

class Capture : public ClipTest, public testing::WithParamInterface<CaptureKind> {};

TEST_P(Capture, StartsAtItsFirstWholeFrameHoweverItIsRead) {
  const CaptureKind& kind = GetParam();
  const auto source = make_clip("source.ts", kSourceFrames, kind.options);
  const std::vector<std::size_t> all = read_input(source).hashes();
  const std::vector<std::size_t> wanted(all.begin() + kind.first_whole_frame, all.end());
  std::vector<std::int64_t> numbers(wanted.size());
  std::iota(numbers.begin(), numbers.end(), 0);

  const std::vector<std::string> names{"a.ts", "a.mkv", "a.mp4", kind.name};
  Command copy{"-i", source};
  for (const std::string& name : names) {
    copy.insert(copy.end(),
                {"-c", "copy", "-copyinkf", "-bsf:v",
                 fmt::format(R"(noise=drop=lt(n\,{}))", kind.packets_missed), folder / name});
  }
  ffmpeg(copy);

  for (const std::string& name : names) {
    SCOPED_TRACE(name);
    const Reading whole = read_input(folder / name);
    ASSERT_EQ(whole.hashes(), wanted);
    EXPECT_EQ(indices_of(whole), numbers);
    EXPECT_EQ(whole.frames.front().seconds, 0);
    EXPECT_NEAR(whole.frames[30].seconds, 1, 0.001);
    EXPECT_EQ(whole.damage, std::nullopt);
    const int lost = kind.first_whole_frame - kind.packets_missed;
    if (name != "a.mp4") {  // whose edit list hides some of them anyway
      EXPECT_THAT(whole.log, HasSubstr(fmt::format("mid-GOP, so {} picture", lost)));
    }
    if (name == "a.ts" || name == "a.mp4") {
      EXPECT_EQ(whole.recording.expected_frames, wanted.size());
    }
    expect_parts_agree(folder / name, whole, {1, 15, 33, wanted.size() - 3});
    EXPECT_EQ(read_with_sessions(folder / name, 3, kSomeRoom).frames, whole.frames);
  }
  EXPECT_EQ(read_piped(folder / "a.ts", {1}).frames, read_input(folder / "a.ts", {1}).frames);

  // The second of two such captures cannot lean on the first.
  const std::string capture = read_file(folder / "a.ts");
  write_file(folder / "twice.ts", capture + capture);
  const Reading twice = read_input(folder / "twice.ts");
  std::vector<std::size_t> both = wanted;
  both.insert(both.end(), wanted.begin(), wanted.end());
  ASSERT_EQ(twice.hashes(), both);
  EXPECT_EQ(twice.frames.back().index, both.size() - 1);
  EXPECT_EQ(twice.damage, std::nullopt);
  expect_parts_agree(folder / "twice.ts", twice,
                     {wanted.size() - 1, wanted.size() + 1, both.size() - 3});
  EXPECT_EQ(read_with_sessions(folder / "twice.ts", 3, kSomeRoom).frames, twice.frames);
}

INSTANTIATE_TEST_SUITE_P(
    Decode, Capture,
    testing::Values(CaptureKind{"closed.h264", kX264 + "open-gop=0", 5, 14},
                    CaptureKind{"open.h264", kX264 + "open-gop=1", 5, 14},
                    CaptureKind{"refresh.h264", kX264 + "intra-refresh=1:bframes=0:ref=1", 5, 18},
                    CaptureKind{"closed.hevc", kX265 + "open-gop=0", 5, 14},
                    CaptureKind{"open.hevc", kX265 + "open-gop=1", 5, 14},
                    CaptureKind{"at_key.hevc", kX265 + "open-gop=1", 13, 14},
                    CaptureKind{"open.m2v", "-c:v mpeg2video -g 15 -bf 2 -sc_threshold 1e9", 5,
                                15}),
    [](const testing::TestParamInfo<CaptureKind>& each) {
      return name_of_clip({{each.param.name, ""}, each.index});
    });

using FirstFrame = ClipTest;

TEST_F(FirstFrame, SoundBeforeItStaysInStep) {
  // The first key frame is the source's frame 360, at 12 s.
  const Reading reading = read_input(make_clip(
      "a.ts", 370,
      R"(-f lavfi -i sine=duration=12.3 -c:a mp2 -preset ultrafast -g 360 -bsf:v noise=drop=lt(n\,1) -c:v libx264)",
      "32x32"));
  ASSERT_EQ(reading.frames.size(), 10);
  EXPECT_EQ(reading.packets.front().start, 0);
  EXPECT_NEAR(reading.frames.front().pts * reading.recording.time_base.value(), 12, 0.02);
}

TEST_F(FirstFrame, HasItsOwnTimecode) {
  const auto source = make_clip("source.ts", 30, kX264 + "bframes=0");
  ffmpeg({"-i", source, "-c", "copy", "-copyinkf", "-bsf:v", R"(noise=drop=lt(n\,5))", "-timecode",
          "01:00:00:00", folder / "a.mov"});
  // A whole run starts with the timecode's track, and a part with the source's frame 14.
  EXPECT_EQ(read_input(folder / "a.mov").recording.video.tags.at("timecode"), "01:00:00:00");
  EXPECT_EQ(read_input(folder / "a.mov", {.frames = 3}).recording.video.tags.at("timecode"),
            "01:00:00:14");
}

TEST_F(FirstFrame, GivesTheTimecodeOfAnMpeg2Stream) {
  const auto tags_with = [&](const std::string& options) {
    return read_input(make_clip("a.ts", 5, "-c:v mpeg2video " + options)).recording.video.tags;
  };
  EXPECT_EQ(tags_with("-timecode 01:02:03:04")["timecode"], "01:02:03:04");
  EXPECT_FALSE(tags_with("").contains("timecode"));
}

TEST_F(FirstFrame, ThatIsRuinedIsDamageAndNoCapture) {
  for (const char* name : {"a.mp4", "a.mkv"}) {
    const auto path = with_ruined_packet(make_clip(name, 45, kX264 + "open-gop=0"), 0);
    const Reading whole = read_input(path);
    EXPECT_NE(whole.damage, std::nullopt) << name;
    EXPECT_EQ(whole.frames.back().index, 44) << name;
    EXPECT_NEAR(whole.frames.back().seconds, 44.0 / 30, 0.001) << name;
  }
}

TEST_F(FirstFrame, ThatIsListedAsAKeyFrameAndRefusedIsDamage) {
  const auto path = make_clip("a.mp4", 28, kX265 + "open-gop=0");
  std::string bytes = read_file(path);
  write_file(path, bytes.replace(bytes.find("mdat") + 4, 16, 16, '\x7F'));
  const Reading whole = read_input(path);
  EXPECT_NE(whole.damage, std::nullopt);
  EXPECT_EQ(whole.frames.back().index, 27);
}

using LostFrames = ClipTest;

TEST_F(LostFrames, LeaveLaterGopsTheirNumbers) {
  for (const std::string& codec : {kX264 + "open-gop=0", kX265 + "open-gop=1"}) {
    const auto path = with_ruined_packet(make_clip("a.mp4", kSourceFrames, codec), 7);
    const Reading whole = read_input(path);
    ASSERT_LT(whole.frames.size(), kSourceFrames) << codec;
    EXPECT_THAT(whole.damage.value_or(""), HasSubstr("of its 70 frames"));
    EXPECT_EQ(whole.frames.back().index, kSourceFrames - 1);
    expect_parts_agree(path, whole, {20, 60});
    EXPECT_EQ(indices_of(read_with_sessions(path, 3, kSomeRoom)), indices_of(whole));
  }
}

TEST_F(LostFrames, ThatHaveNoBytesAreNumberedInNoRun) {
  // The muxer finds no units in the noise, and writes an empty sample.
  const auto path =
      make_clip("a.mp4", kSourceFrames, kX264 + R"(open-gop=0 -bsf:v noise=amount=eq(n\,7))");
  expect_parts_agree(path, read_input(path), {20, 60});
}

TEST_F(LostFrames, LeaveLaterImagesTheirNumbers) {
  make_clip("%d.png", 8, "");
  for (const char* name : {"1.png", "4.png"})
    write_file(folder / name, read_file(folder / name).substr(0, 40));
  const Reading whole = read_input(folder / "%d.png");
  EXPECT_THAT(indices_of(whole), testing::ElementsAre(0, 1, 3, 4, 5, 6));
  expect_parts_agree(folder / "%d.png", whole, {1, 3});
}

TEST_F(LostFrames, MayBeTheFirstFilesOfASequence) {
  make_clip("%d.png", 4, "");
  const std::vector<std::size_t> all = read_input(folder / "%d.png").hashes();
  write_file(folder / "1.png", "");
  std::filesystem::remove(folder / "2.png");
  std::filesystem::create_symlink("nowhere", folder / "2.png");
  const Reading rest = read_input(folder / "%d.png");
  EXPECT_THAT(rest.hashes(), testing::ElementsAre(all[2], all[3]));
  EXPECT_THAT(rest.damage.value_or(""), HasSubstr("1.png is empty"));
}

using HealthyClip = ClipTest;

TEST_F(HealthyClip, DrawsNoComplaintFromFfmpeg) {
  const std::string sound = "-f lavfi -i sine=duration=2 -c:a aac -b:v 4M ";
  for (const auto& path : {make_clip("a.mp4", 60, sound + kX264 + "open-gop=0", "320x180"),
                           make_clip("b.ts", 60, sound + kX264 + "open-gop=1", "320x180"),
                           make_clip("a.ts", 60, sound + kX265 + "open-gop=1", "320x180")}) {
    for (const Trim& trim : {Trim{}, Trim{.frames = 3}, Trim{1.5, {}, 3}}) {
      log::set_level(log::Level::kDebug);
      const std::string log = read_input(path, trim).log;
      log::set_level(log::Level::kInfo);
      EXPECT_THAT(log, HasSubstr("decoder session"));
      EXPECT_THAT(log, testing::Not(HasSubstr("ffmpeg:"))) << path << trim.start_seconds;
    }
  }
}

}  // namespace
}  // namespace framepipe::test
