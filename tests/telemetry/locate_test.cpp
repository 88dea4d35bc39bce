#include <gmock/gmock.h>

#include <algorithm>

#include "decode/input.h"
#include "decode/telemetry/telemetry.h"
#include "tests/support/files.h"
#include "tests/support/log_capture.h"
#include "tests/support/process.h"
#include "tests/telemetry/fixtures.h"

namespace framepipe::test {
namespace {

constexpr const char* kTwoCues =
    "1\n00:00:00,000 --> 00:00:01,000\n<font size=\"28\">FrameCnt: 1\n[latitude: 10] [longitude: "
    "20]</font>\n\n"
    "2\n00:00:01,000 --> 00:00:02,000\n<font size=\"28\">FrameCnt: 2\n[latitude: 11] [longitude: "
    "22]</font>\n";

class Locate : public testing::Test {
 protected:
  std::string make_video(const std::string& name, const Command& options = {}) {
    Command command{"-f", "lavfi", "-i", "testsrc2=size=32x32:rate=5:duration=2"};
    command.insert(command.end(), options.begin(), options.end());
    command.insert(command.end(), {"-c:v", "mpeg4", folder_ / name});
    ffmpeg(command);
    return folder_ / name;
  }

  static std::function<media::Fix(double)> locator(const std::string& path,
                                                   double first_frame_seconds = 0) {
    return decode::telemetry::make_locator(decode::open_input({.path = path})->recording(),
                                           first_frame_seconds, {});
  }

  TempFolder folder_;
  LogCapture log_;
};

TEST_F(Locate, IsNullWithNothingToGoBy) { EXPECT_FALSE(locator(make_video("a.mp4"))); }

TEST_F(Locate, ReadsTheSidecarOnceAndOnlyWhenAsked) {
  write_file(folder_ / "a.SRT", "");
  const auto locate =
      locator(make_video("a.mp4", {"-metadata", "creation_time=2022-08-07T13:40:40Z"}));
  write_file(folder_ / "a.SRT", kTwoCues + std::string("\n3\nGPS (oops)\n"));
  EXPECT_TRUE(is_at(locate(0.5), 10.5, 21));
  EXPECT_EQ(locate(0.5).unix_seconds, kTakeOff + 0.5);
  EXPECT_TRUE(locate(0.5).clock_is_utc);
  EXPECT_THAT(log_.text, testing::HasSubstr("a.SRT: line 12: could not read 'GPS (oops)'"));
  EXPECT_EQ(std::count(log_.text.begin(), log_.text.end(), '\n'), 1);
}

TEST_F(Locate, ReadsASubtitleTrackFromTheFirstShownFrame) {
  write_file(folder_ / "cues.srt", kTwoCues);
  write_file(folder_ / "a.SRT", "1\n00:00:00,000 --> 00:00:01,000\nA sidecar with no position\n");
  const std::string cues = folder_ / "cues.srt";
  const std::string mp4 = make_video("a.mp4", {"-i", cues, "-c:s", "mov_text"});
  const std::string late =
      make_video("b.mkv", {"-i", cues, "-c:s", "copy", "-output_ts_offset", "7"});
  EXPECT_TRUE(is_at(locator(mp4)(0.5), 10.5, 21));
  EXPECT_TRUE(is_at(locator(late, 7)(0.5), 10.5, 21));
  EXPECT_EQ(log_.text, "");
}

TEST_F(Locate, ReadsAutelsSidecarAndItsCuesInATrack) {
  write_file(folder_ / "a.ASS",
             "[Script Info]\nScriptType: v4.00+\n[Events]\n"
             "Format: Layer, Start, End, Style, Name, MarginL, MarginR, MarginV, Effect, Text\n"
             "Dialogue: 0,0:00:00.00,0:00:01.00,Default,,0,0,0,,"
             "HOME(W: 9.0, N: 3.0) 2022-08-07 13:40:40\\NGPS(W: 97.5, N: 30.5, 161) \\NISO:100\n"
             "Dialogue: 0,0:00:01.00,0:00:02.00,Default,,0,0,0,,GPS(E: 2.5, S: 8.25, 30.5m)\n");
  const std::string cues = folder_ / "a.ASS";
  for (const std::string& path :
       {make_video("a.mp4"), make_video("b.mkv", {"-i", cues, "-c:s", "copy"})}) {
    const auto locate = locator(path);
    EXPECT_TRUE(is_at(locate(0), 30.5, -97.5)) << path;
    EXPECT_EQ(locate(0).unix_seconds, kTakeOff);
    EXPECT_EQ(locate(0).camera.iso, 100);
    EXPECT_TRUE(is_at(locate(1), -8.25, 2.5, 30.5));
  }
  EXPECT_EQ(log_.text, "");
}

TEST_F(Locate, GivesNoPositionWhileAutelHasNoFix) {
  for (const char* lost : {"GPS(E: 0.000000, N: 0.000000, 0)", "GPS(E: N/A, N: N/A, N/A)"}) {
    write_file(folder_ / "a.ASS",
               std::string("Dialogue: 0,0:00:00.00,0:00:01.00,GPS(W: 97.5, N: 30.5, 161)\n"
                           "Dialogue: 0,0:00:01.00,0:00:02.00,GPS(W: 97.6, N: 30.5, 161)\n"
                           "Dialogue: 0,0:00:02.00,0:00:03.00,") +
                   lost + "\nDialogue: 0,0:00:03.00,0:00:04.00,GPS(W: 97.9, N: 30.5, 161)\n");
    const auto locate = locator(make_video("a.mp4", {"-y"}));
    EXPECT_TRUE(is_at(locate(0.5), 30.5, -97.55)) << lost;
    EXPECT_TRUE(is_at(locate(1.5), 30.5, -97.6)) << lost;
    EXPECT_FALSE(locate(2).position) << lost;
    EXPECT_FALSE(locate(2.9).position) << lost;
    EXPECT_TRUE(is_at(locate(3), 30.5, -97.9)) << lost;
  }
  EXPECT_EQ(log_.text, "");
}

TEST_F(Locate, BridgesAMomentWhenDjiHasNoFix) {
  write_file(folder_ / "a.srt",
             "1\n00:00:00,000 --> 00:00:01,000\n[latitude: 30.5] [longitude: 2.0]\n\n"
             "2\n00:00:01,000 --> 00:00:02,000\n[latitude: 0.0] [longitude: 0.0]\n\n"
             "3\n00:00:02,000 --> 00:00:03,000\n[latitude: 30.5] [longitude: 2.2]\n");
  EXPECT_TRUE(is_at(locator(make_video("a.mp4"))(1), 30.5, 2.1));
}

TEST_F(Locate, NamesAutelsCueThatHasLostDigits) {
  for (const char* cue :
       {"GPS(W: 97,5, N: 30,5, 161)", "GPS(W: 97.5, N: 30.", "GPS(W: 97.5, E: 3.5)"}) {
    write_file(folder_ / "a.ASS", std::string("Dialogue: 0,0:00:00.00,0:00:01.00,") + cue);
    log_.text.clear();
    EXPECT_FALSE(locator(make_video("a.mp4", {"-y"}))(0).position) << cue;
    EXPECT_THAT(log_.text, testing::HasSubstr("a.ASS: line 1: could not read"));
  }
}

TEST_F(Locate, ReadsEachSampleOfTelemetry) {
  const std::pair<const char*, media::Position> samples[] = {
      {"telemetry/h264_klv.ts", {60.176823, 128.426759, 14190.72}},
      // Its first packet is timed one frame before the first frame, so this is its second.
      {"drone/aphill_short_klv.ts", {38.252331, -77.366887, 1054.4}},
      {"telemetry/djmd_header.mp4", {45.5, 13.5, 100}},
      {"telemetry/autel_track.mp4", {-33.501, -70.501, 98.5}},
      {"telemetry/autel_evo.MP4", {30.501, -97.501}},
      {"telemetry/parrot.mp4", {48.5, 2.5, 120.5}},
      {"telemetry/camm.mp4", {48.5, 2.5, 120.5}}};
  for (const auto& [name, expected] : samples) {
    SCOPED_TRACE(name);
    const auto path = sample_media(name);
    if (!path) GTEST_SKIP() << "no sample media";
    const media::Position found =
        decode::open_input({.path = *path})->recording().locate(0).position.value();
    EXPECT_NEAR(found.latitude, expected.latitude, 1e-6);
    EXPECT_NEAR(found.longitude, expected.longitude, 1e-6);
    EXPECT_NEAR(found.altitude_m.value_or(0), expected.altitude_m.value_or(0), 0.01);
  }
}

TEST_F(Locate, WarnsOfTelemetryThatHasGone) {
  write_file(folder_ / "a.SRT", kTwoCues);
  const auto locate = locator(make_video("a.mp4"));
  std::filesystem::remove(folder_ / "a.SRT");
  EXPECT_FALSE(locate(0).position);
  EXPECT_THAT(log_.text, testing::HasSubstr("No such file"));
}

TEST_F(Locate, ReadsARealGoProTrackAsExifToolDoes) {
  const auto path = sample_media("drone/gopro_karma.mp4");
  if (!path) GTEST_SKIP() << "no sample media";
  const auto locate = locator(*path);
  EXPECT_TRUE(is_at(locate(0), 33.1253688, -117.3310668, 15.711));
  EXPECT_NEAR(locate(0).unix_seconds.value(), 1492457277.526, 0.1);
  EXPECT_TRUE(locate(12).position);
  EXPECT_EQ(log_.text, "");
}

}  // namespace
}  // namespace framepipe::test
