#include <clocale>
#include <cstdlib>

#include "encode/h26x/backend.h"
#include "media/ffmpeg.h"
#include "tests/encode/transcode_fixture.h"

namespace framepipe::test {
namespace {

using namespace encode;

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::Not;

class Tagging : public TranscodeTest {
 protected:
  static std::string report(const fs::path& path) {
    return ffprobe({"-show_format", "-show_streams", "-show_chapters", path});
  }

  static std::string first_frame(const fs::path& path) {
    return ffprobe({"-show_frames", "-read_intervals", "%+#1", path});
  }
};

TEST_F(Tagging, KeepsDatePlaceCommentTimecodeAndChapters) {
  write_file(inputs / "chapters.txt",
             ";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1000\nSTART=0\nEND=1500\ntitle=Climb\n"
             "[CHAPTER]\nTIMEBASE=1/1000\nSTART=1500\nEND=2000\ntitle=Orbit\n");
  fs::path path =
      make_input("in.mp4", {"-i", inputs / "chapters.txt", "-timecode", "10:00:00:00", "-metadata",
                            "creation_time=2024-03-28T23:49:18Z", "-metadata",
                            "location=+46.8425-091.9945/", "-metadata", "comment=Mine"});
  for (const char* name : {"a.mov", "b.mkv", "c.mp4"}) {
    path = transcode(path, name);
    EXPECT_THAT(report(path),
                AllOf(HasSubstr("=2024-03-28T23:49:18.000000Z\n"), HasSubstr("=+46.8425-091.9945/"),
                      HasSubstr("=Mine\n"), HasSubstr("=10:00:00:00")))
        << name;
    EXPECT_EQ(probe(path, "chapter=start_time:chapter_tags=title"),
              "0.000000,Climb\n1.500000,Orbit");
    EXPECT_EQ(dropped, "") << name;
  }
  path = transcode(inputs / "in.mp4", "cut.mp4", {.start_seconds = 1.1});
  EXPECT_THAT(report(path), HasSubstr("timecode=10:00:01:03"));
  transcode(path, "d.ts");
  EXPECT_THAT(dropped, AllOf(HasSubstr("location"), HasSubstr("timecode"), HasSubstr("chapters")));
}

TEST_F(Tagging, MatroskasKeysInCapitalsAreNamedWhenDropped) {
  recording.tags = {{"LOCATION", "+46.8425-091.9945/"}};
  EXPECT_THAT(make("a.npy")->dropped_streams().at(0).reason, HasSubstr("location"));
}

TEST_F(Tagging, AHostProgramsDecimalCommaChangesNothing) {
  const fs::path input =
      make_input("in.mp4", {"-frames:v", "3", "-metadata", "location=+46.8425-091.9945/"});
  write_file(inputs / "comma.txt",
             "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n");
  write_file(inputs / "map.txt", "CHARMAP\n<U0000>..<U007F> \\x00\nEND CHARMAP\n");
  run_process(
      {"localedef", "-c", "-i", inputs / "comma.txt", "-f", inputs / "map.txt", inputs / "comma"});
  setenv("LOCPATH", inputs.path().c_str(), 1);
  const bool is_set = std::setlocale(LC_NUMERIC, "comma") != nullptr;
  unsetenv("LOCPATH");
  ASSERT_TRUE(is_set);
  EXPECT_NO_THROW(transcode(input, "a.mp4", {}, {.crf = 27.5}));
  EXPECT_STREQ(std::localeconv()->decimal_point, ",");
  std::setlocale(LC_NUMERIC, "C");
  EXPECT_THAT(read_file(folder / "a.mp4"), HasSubstr("crf=27.5"));
  EXPECT_THAT(report(folder / "a.mp4"), HasSubstr("=+46.8425-091.9945/"));
}

TEST_F(Tagging, KeepsACamerasOwnKeys) {
  recording.tags = {{"com.apple.quicktime.location.ISO6709", "+51.5334-000.1255+026.756/"},
                    {"creation_time", "2023-05-09T11:48:30.000000Z"},
                    {"major_brand", "qt  "}};
  for (const char* name : {"a.mp4", "a.mov"}) {
    EXPECT_THAT(report(write(name)),
                AllOf(HasSubstr("ISO6709=+51.5334-000.1255+026.756/\n"),
                      HasSubstr("creation_time=2023-05-09T11:48:30.000000Z\n")));
  }
  EXPECT_THAT(report(folder / "a.mp4"), HasSubstr("major_brand=isom\n"));
}

TEST_F(Tagging, HdrMetadataLastsAsLongAsThePictureIsHdr) {
  const std::string parameters =
      "log-level=none:max-cll=1000,400:master-display=G(13250,34500)B(7500,3000)"
      "R(34000,16000)WP(15635,16450)L(10000000,50)";
  const fs::path input = make_input(
      "in.mp4", {"-frames:v", "3", "-c:v", "libx265", "-pix_fmt", "yuv420p10le", "-vf",
                 "setparams=color_trc=smpte2084:color_primaries=bt2020:colorspace=bt2020nc",
                 "-x265-params", parameters});
  const auto has_metadata =
      AllOf(HasSubstr("red_x=34000/50000"), HasSubstr("blue_y=3000/50000"),
            HasSubstr("min_luminance=50/10000"), HasSubstr("max_average=400"));
  EXPECT_THAT(first_frame(transcode(input, "a.ts")), has_metadata);
  EXPECT_THAT(report(transcode(input, "a.mov", {}, {.codec = "prores"})), has_metadata);
  EXPECT_THAT(report(transcode(input, "a.mkv", {}, {.codec = "ffv1"})),
              HasSubstr("max_average=400"));
  EXPECT_THAT(report(transcode(input, "a.mp4")), has_metadata);
  if (encode::h26x::kIsBuilt) {
    EXPECT_THAT(first_frame(transcode(input, "b.ts", {}, {.codec = "hevc_framepipe"})),
                has_metadata);
    const fs::path own = transcode(input, "b.mp4", {}, {.codec = "hevc_framepipe"});
    EXPECT_THAT(report(own), AllOf(has_metadata, HasSubstr("hvc1"), HasSubstr("smpte2084")));
    EXPECT_THAT(first_frame(own), has_metadata);
  }

  recording.format.color.transfer = ColorTags::kBt709;
  recording.video.side_data[AV_PKT_DATA_DOVI_CONF] = std::vector<std::uint8_t>(9, 1);
  const fs::path graded = write("graded.mp4");
  EXPECT_THAT(report(graded) + first_frame(graded),
              Not(AnyOf(HasSubstr("red_x"), HasSubstr("DOVI"))));
  EXPECT_THAT(log.text, AllOf(HasSubstr("the output is not HDR"), HasSubstr("Dolby Vision")));
}

TEST_F(Tagging, AnOutputOfBareFramesNamesTheProjection) {
  recording.video.side_data = {{AV_PKT_DATA_SPHERICAL, {}}, {AV_PKT_DATA_STEREO3D, {}}};
  for (const char* name : {"{}.ppm", "a.y4m", "a.npy"}) {
    log.text.clear();
    EXPECT_EQ(make(name)->dropped_streams().size(), 2) << name;
    EXPECT_THAT(log.text, AllOf(HasSubstr("spherical projection"), HasSubstr("stereo layout")));
  }
}

}  // namespace
}  // namespace framepipe::test
