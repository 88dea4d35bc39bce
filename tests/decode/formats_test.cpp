#include <fmt/core.h>

#include <array>

#include "core/cpu_device.h"
#include "media/ffmpeg.h"
#include "tests/decode/harness.h"

namespace framepipe::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

using Formats = ClipTest;

TEST_F(Formats, PixelFormatsBecomePlanesWithoutLoss) {
  const std::vector<std::array<std::string, 3>> kCases{
      {"nut", "rawvideo -pix_fmt nv12", "yuv420p"},
      {"nut", "rawvideo -pix_fmt uyvy422", "yuv422p"},
      {"nut", "rawvideo -pix_fmt bgr0", "gbrp"},
      {"nut", "rawvideo -pix_fmt yuv420p10be", "yuv420p10"},
      {"nut", "rawvideo -pix_fmt yuv410p", "yuv410p"},
      {"mkv", "ffv1 -pix_fmt yuva444p16le", "yuva444p16"},
      {"mkv", "ffv1 -pix_fmt gbrp12le", "gbrp12"},
      {"mov", "prores -s 66x35 -pix_fmt yuv422p10le", "yuv422p10"},
      {"avi", "mjpeg -pix_fmt yuvj422p", "yuv422p"},
      {"mpg", "mpeg2video -bf 2", "yuv420p"},
      {"png", "png -pix_fmt rgba", "gbrap"},
      {"png", "png -pix_fmt gray16be", "gray16"},
      {"png", "png -pix_fmt monob", "gray"},
      {"tif", "tiff -pix_fmt rgb48le", "gbrp16"},
      {"tif", "tiff -pix_fmt monow", "gray"},
      {"bmp", "bmp -pix_fmt bgr24", "gbrp"},
      {"y4m", "wrapped_avframe -pix_fmt yuv444p", "yuv444p"},
  };
  for (const auto& [extension, codec, planar] : kCases) {
    SCOPED_TRACE(codec);
    const auto path = make_clip("a." + extension, 1, "-y -vf scale=67:35 -c:v " + codec);
    const Reading reading = read_input(path);
    EXPECT_EQ(reading.recording.format.pixel_format_name(), planar);
    EXPECT_EQ(reading.hashes(), hashes_by_ffmpeg(path, reading.recording.format));
    EXPECT_EQ(reading.damage, std::nullopt);
  }
}

TEST_F(Formats, NetpbmImagesKeepTheirValues) {
  const auto samples_of = [&](const std::string& name, const std::string& content) {
    write_file(folder / name, content);
    return samples_in(folder / name);
  };
  EXPECT_THAT(samples_of("a.pgm", "P2\n# text\n3 1\n255\n0 7 255\n"), ElementsAre(0, 7, 255));
  EXPECT_THAT(samples_of("b.pgm", "P5\n2 1\n65535\n\x01\x02\xFF\xFE"), ElementsAre(258, 65534));
  EXPECT_THAT(samples_of("a.ppm", "P3\n2 1\n255\n1 2 3 4 5 6\n"), ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_THAT(samples_of("b.ppm", "P6\n1 1\n255\nabc"), ElementsAre('a', 'b', 'c'));
  EXPECT_THAT(samples_of("a.pam",
                         "P7\nWIDTH 2\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\nTUPLTYPE GRAYSCALE_ALPHA\n"
                         "ENDHDR\nabcd"),
              ElementsAre('a', 'c', 'b', 'd'));
  EXPECT_TRUE(read_input(folder / "a.pgm").recording.format.color.full_range);
}

TEST_F(Formats, APaletteIsLookedUp) {
  const auto indexed = make_clip("indexed.png", 1, "-pix_fmt pal8");
  ffmpeg({"-i", indexed, "-pix_fmt", "rgb24", folder / "true.png"});
  EXPECT_EQ(samples_in(indexed), samples_in(folder / "true.png"));
}

TEST_F(Formats, FloatsBecome16BitsWithAWarning) {
  const std::array<float, 2> values{0, 1};
  write_file(folder / "a.pfm",
             "Pf\n2 1\n-1.0\n" + std::string(reinterpret_cast<const char*>(values.data()), 8));
  EXPECT_THAT(read_input(folder / "a.pfm").log, HasSubstr("16 bits"));
  EXPECT_THAT(samples_in(folder / "a.pfm"), ElementsAre(0, 65535));
}

TEST_F(Formats, AJpegKeepsItsExifAndOrientation) {
  using namespace std::string_literals;
  const std::string plain = read_file(make_clip("plain.jpg", 1, ""));
  // By EXIF's definitions of 1 to 8.
  const std::array<Orientation, 8> expected{
      {{0, false}, {0, true}, {2, false}, {2, true}, {3, true}, {1, false}, {1, true}, {3, false}}};
  for (char code = 1; code <= 8; ++code) {
    const std::string exif =
        "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0"s + code + "\0\0\0\0\0\0"s;
    // Cameras put a second picture after the first.
    write_file(folder / "a.jpg", fmt::format("\xFF\xD8\xFF\xE1{}{}{}{}", "\0\x22"s + "Exif\0\0"s,
                                             exif, plain.substr(2), plain));
    const Reading reading = read_input(folder / "a.jpg");
    EXPECT_TRUE(reading.recording.is_photo);
    EXPECT_EQ(reading.frames.size(), 1);
    EXPECT_EQ(reading.recording.format.orientation, expected[code - 1]) << int{code};
    EXPECT_EQ(reading.recording.format.width, 96);
    EXPECT_EQ(reading.recording.photo.exif, std::vector<std::uint8_t>(exif.begin(), exif.end()));
  }
}

TEST_F(Formats, AJpegsXmpIsFoundBehindAPaddedMarker) {
  using namespace std::string_literals;
  write_file(folder / "a.jpg",
             fmt::format("\xFF\xD8\xFF\xFF\xE1{}{}<x/>{}", "\0\x23"s, media::kXmpPreamble,
                         read_file(make_clip("plain.jpg", 1, "")).substr(2)));
  EXPECT_EQ(read_input(folder / "a.jpg").recording.photo.xmp, "<x/>");
}

TEST_F(Formats, AnAnimatedWebpIsReadOrRefusedByName) {
  if (ffmpeg({"-encoders"}).find("libwebp_anim") == std::string::npos)
    GTEST_SKIP() << "FFmpeg lacks libwebp";
  const auto path = make_clip("a.webp", 3, "-c:v libwebp_anim");
  if (run_process({"ffmpeg", "-i", path, "-f", "null", "-"}).status == 0) {
    EXPECT_FALSE(read_input(path).frames.empty());
  } else {
    EXPECT_THAT(error_of_reading(path), HasSubstr("it is an animated WebP"));
  }
}

TEST_F(Formats, ColourTagsAspectAndHdrMetadataAreFound) {
  const auto path = make_clip(
      "hdr.ts", 2,
      "-vf setsar=4/3 -pix_fmt yuv420p10le -c:v libx265 -preset ultrafast -x265-params "
      "log-level=error:range=full:colorprim=bt2020:transfer=smpte2084:colormatrix=bt2020nc:"
      "max-cll=1000,400:master-display=G(1,2)B(3,4)R(5,6)WP(7,8)L(10000000,1)");
  const media::Recording recording = read_input(path).recording;
  EXPECT_EQ(recording.format.color, (ColorTags{9, 9, ColorTags::kPqTransfer, 1, true}));
  EXPECT_EQ(recording.format.sample_aspect, (Rational{4, 3}));
  EXPECT_TRUE(recording.video.side_data.contains(AV_PKT_DATA_MASTERING_DISPLAY_METADATA));
  EXPECT_TRUE(recording.video.side_data.contains(AV_PKT_DATA_CONTENT_LIGHT_LEVEL));
}

TEST_F(Formats, ACropInTheStreamIsExact) {
  const auto path = make_clip("a.h264", 2, "-bsf:v h264_metadata=crop_left=6:crop_top=2");
  const Reading reading = read_input(path);
  EXPECT_THAT(reading.recording.format.describe(), HasSubstr("90x62"));
  EXPECT_EQ(reading.log, "");
}

TEST_F(Formats, LaterFramesAreScaledToTheFirstSize) {
  const std::string flat = "-vf lutyuv=y=100:u=110:v=120 -c:v libx264 -qp 0";
  write_file(folder / "both.ts", read_file(make_clip("a.ts", 5, flat)) +
                                     read_file(make_clip("b.ts", 5, flat, "160x120")));
  const Reading reading = read_input(folder / "both.ts");
  EXPECT_EQ(reading.hashes(), std::vector(10, reading.frames.at(0).hash));
  EXPECT_THAT(reading.log, HasSubstr("size changes at frame 5"));
  EXPECT_EQ(reading.damage, std::nullopt);
}

TEST_F(Formats, ARateThatIsGivenForAVideoIsNamedAsIgnored) {
  const auto device = open_cpu_device(1);
  const auto path = make_clip("a.y4m", 2, "");
  const Reading reading = read_input({.path = path, .sequence_fps = 10}, *device, {});
  EXPECT_THAT(reading.log, HasSubstr("--fps is ignored"));
  EXPECT_EQ(reading.recording.frame_rate.value(), 30);
  EXPECT_EQ(read_input(path).log, "");
}

TEST_F(Formats, ASequenceStartsAtAnyNumberAndBridgesGaps) {
  make_clip("shot_%03d.png", 6, "-start_number 998");
  std::filesystem::remove(folder / "shot_1001.png");
  decode::InputOptions options{.path = folder / "shot_%03d.png", .sequence_fps = 2};
  const auto device = open_cpu_device(1);
  const Reading whole = read_input(options, *device, {.threads = 2});
  ASSERT_EQ(whole.frames.size(), 5);
  EXPECT_FALSE(whole.recording.is_photo);
  EXPECT_EQ(whole.frames[4].seconds, 2);
  EXPECT_EQ(whole.frames[3].hash, read_input(folder / "shot_1002.png").frames.at(0).hash);
  EXPECT_THAT(whole.log, HasSubstr("1 of the numbers from 998 to 1003"));

  options.trim.start_seconds = 1.5;
  const Reading part = read_input(options, *device, {});
  ASSERT_EQ(part.frames.size(), 2);
  EXPECT_EQ(part.frames[0].index, 3);
  EXPECT_EQ(part.frames[0].hash, whole.frames[3].hash);
}

}  // namespace
}  // namespace framepipe::test
