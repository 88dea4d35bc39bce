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
