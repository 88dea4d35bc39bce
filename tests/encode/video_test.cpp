extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <algorithm>
#include <map>
#include <ostream>
#include <sstream>
#include <vector>

#include "encode/codec/choice.h"
#include "encode/codec/tuning.h"
#include "encode/h26x/backend.h"
#include "framepipe/error.h"
#include "media/output_tag.h"
#include "tests/encode/sink_fixture.h"

namespace framepipe::test {
namespace {

using namespace encode;

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

using Video = SinkTest;

/// A letter for each packet, in the order shown: `K` for a key frame, else `_`.
std::string key_frame_marks(const std::filesystem::path& path) {
  std::map<std::int64_t, char> by_time;
  std::istringstream rows(probe(path, "packet=pts,flags"));
  for (std::string row; std::getline(rows, row);)
    by_time[std::stoll(row)] = row.at(row.find(',') + 1);
  std::string marks;
  for (const auto& [time, mark] : by_time) marks += mark;
  return marks;
}

struct CodecCase {
  const char* file;
  const char* codec;
  std::vector<const char*> encoders{codec};  ///< FFmpeg's, any of which would serve

  /// Asks FFmpeg alone, so that a fault of ours cannot pass for a missing codec.
  bool is_in_ffmpeg() const {
    return std::any_of(encoders.begin(), encoders.end(), avcodec_find_encoder_by_name);
  }
};

std::ostream& operator<<(std::ostream& stream, const CodecCase& each) {
  return stream << each.codec << " in " << each.file;
}

class VideoCodec : public SinkTest, public ::testing::WithParamInterface<CodecCase> {
 protected:
  void SetUp() override {
    if (!GetParam().is_in_ffmpeg()) GTEST_SKIP() << "FFmpeg lacks " << GetParam().codec;
    recording.format = picture_format("yuv420p", 96, 64);
  }
};

TEST_P(VideoCodec, KeepsEveryFrameAndItsPicture) {
  const auto path = write(GetParam().file, {.codec = GetParam().codec}, 13);
  // The pattern's range, which a newer ffmpeg does not take from the pixel format alone.
  const std::string decoded = decode_raw(path, "yuv420p", "scale=out_range=tv");
  EXPECT_LT(mean_error(decoded, raw_pattern(recording.format, 13)), 2.5);
  EXPECT_THAT(read_file(path), HasSubstr(media::kOutputTag));
}

TEST_P(VideoCodec, NoKeyFrameIsMoreThanAGopAfterTheLast) {
  constexpr int kFrames = 23;
  const EncoderChoice choice(GetParam().codec);
  const bool predicts = !has_only_key_frames(choice.backend().codec);
  for (const int gop : {1, 2, 7}) {
    if (gop == 1 && choice.backend().name == "libsvtav1") {
      EXPECT_THAT([&] { make(GetParam().file, {.codec = GetParam().codec, .gop = gop}); },
                  ThrowsMessage<UsageError>(HasSubstr("its shortest gop is 2")));
      continue;
    }
    const auto path = write(GetParam().file, {.codec = GetParam().codec, .gop = gop}, kFrames);
    const std::string marks = key_frame_marks(path);
    EXPECT_EQ(marks.size(), kFrames);
    EXPECT_THAT(marks, AllOf(StartsWith("K"), Not(HasSubstr(std::string(gop, '_'))))) << gop;
    const std::string whole_gop = "K" + std::string(predicts ? gop - 1 : 0, '_') + "K";
    EXPECT_THAT(marks, HasSubstr(whole_gop)) << gop;
  }
  EXPECT_EQ(log.text.find("no use for `gop`") == std::string::npos, predicts);
}

std::vector<CodecCase> codec_cases() {
  return {
      {"a.mp4", "h264", {"libx264", "libopenh264"}},
      {"a.ts", "h264", {"libx264", "libopenh264"}},
      {"a.mov", "hevc", {"libx265"}},
      {"a.mkv", "hevc", {"libx265"}},
      {"a.mp4", "av1", {"libsvtav1", "libaom-av1", "librav1e"}},
      {"a.mp4", "libaom-av1"},
      {"a.mkv", "librav1e"},
      {"a.mov", "mjpeg"},
      {"a.mov", "prores", {"prores_aw", "prores_ks"}},
      {"a.mkv", "ffv1"},
      {"a.ts", "mpeg2video"},
      {"a.mp4", "mpeg4"},
      {"a.mkv", "libvpx-vp9"},
  };
}

INSTANTIATE_TEST_SUITE_P(Each, VideoCodec, ::testing::ValuesIn(codec_cases()));

TEST_F(Video, Ffv1IsExactForEveryKindOfFrame) {
  for (const char* name : {"yuv422p10", "gray16", "rgb24", "rgba", "rgb48", "yuva420p"}) {
    recording.format = picture_format(name, 67, 35);
    EXPECT_EQ(mean_error(decode_raw(write("a.mkv", {.codec = "ffv1"}), name),
                         raw_pattern(recording.format, 5)),
              0)
        << name;
  }
}

TEST_F(Video, KeepsUnevenTimesAndTheLastDuration) {
  times = {0, 90, 300, 330, 900, 1200, 1230, 1500, 2100};
  for (const char* name : {"a.mp4", "a.mkv"}) {
    const auto path = write(name, {}, 8);
    EXPECT_EQ(probe(path, "frame=pts_time"),
              "0.000000\n0.030000\n0.100000\n0.110000\n0.300000\n0.400000\n0.410000\n0.500000");
    const auto in_order = write(std::string("in_order_") + name, {.options = {{"bf", "0"}}}, 8);
    EXPECT_EQ(probe(in_order, "format=duration"), "0.700000") << name;
  }
  EXPECT_EQ(probe(folder / "a.mkv", "format=duration"), "0.700000");

  // For reordered frames, FFmpeg 9 puts the span of decoding times where ffprobe looks.
  const std::string file = read_file(folder / "a.mp4");
  const char* movie_header = &file.at(file.rfind("mvhd"));
  EXPECT_EQ(AV_RB32(movie_header + 20) * 10, AV_RB32(movie_header + 16) * 7);  // ticks, per second
}

TEST_F(Video, KeepsALateFirstFrameToTheTick) {
  times = {1001, 4001, 7001, 7101};
  EXPECT_EQ(probe(write("a.mp4", {}, 3), "frame=pts_time"), "0.333667\n1.333667\n2.333667");
}

TEST_F(Video, KeepsDepthRangeColorAndAspect) {
  recording.format = picture_format("yuv422p10");
  recording.format.color = {.matrix = 9, .primaries = 9, .transfer = 18, .full_range = true};
  recording.format.sample_aspect = {4, 3};
  for (const char* name : {"a.mp4", "a.mov", "a.mkv", "a.ts"}) {
    EXPECT_THAT(probe(write(name),
                      "stream=codec_name,sample_aspect_ratio,pix_fmt,color_range,"
                      "color_space,color_transfer,color_primaries"),
                StartsWith("hevc,4:3,yuv422p10le,pc,bt2020nc,arib-std-b67,bt2020"))
        << name;
  }
  EXPECT_EQ(probe(folder / "a.mp4", "stream=codec_tag_string"), "hvc1");
}

TEST_F(Video, KeepsFieldOrder) {
  recording.format.field_order = FieldOrder::kTopFirst;
  EXPECT_EQ(probe(write("a.mp4", {}, 1), "frame=interlaced_frame,top_field_first"), "1,1");
  recording.format.field_order = FieldOrder::kBottomFirst;
  EXPECT_EQ(probe(write("a.mov", {.codec = "prores"}, 1), "frame=interlaced_frame,top_field_first"),
            "1,0");
  EXPECT_THAT(make("a.ts", {.codec = "hevc"})->dropped_streams().at(0).reason,
              HasSubstr("field order"));
}

TEST_F(Video, ATagAndTurningUprightShowTheSamePicture) {
  recording.format = picture_format("yuv444p");
  for (int variant = 1; variant < 8; ++variant) {
    recording.format.orientation = {variant % 4, variant >= 4};
    EXPECT_EQ(mean_error(decode_raw(write("tag.mp4", {.crf = 0}, 1), "yuv444p"),
                         decode_raw(write("turned.mkv", {.crf = 0}, 1), "yuv444p")),
              0)
        << variant;
  }
  EXPECT_EQ(probe(folder / "tag.mp4", "stream=width,height"), "64,48");
  EXPECT_EQ(probe(folder / "turned.mkv", "stream=width,height"), "48,64");
}

TEST_F(Video, PadsAndReducesWithWarnings) {
  recording.format = picture_format("yuv420p12", 33, 7);
  EXPECT_EQ(probe(write("a.mp4", {.codec = "h264"}), "stream=width,height,pix_fmt"),
            "34,8,yuv420p10le");
  EXPECT_THAT(log.text, HasSubstr("padded to 34x8"));
  EXPECT_THAT(log.text, HasSubstr("reduced to 10"));
  recording.format = picture_format("yuv420p", 1, 1);
  for (const char* codec : {"h264", "hevc", "mjpeg", "prores", "ffv1"}) {
    EXPECT_EQ(probe(write("b.mkv", {.codec = codec}, 1), "packet=pts"), "0") << codec;
  }
}

TEST_F(Video, RgbAndGreyBecome420UnlessToldOtherwise) {
  recording.format = picture_format("gray");
  EXPECT_EQ(make("a.mp4")->format().pixel_format_name(), "yuv420p");
  recording.format = picture_format("rgb24");
  EXPECT_EQ(probe(write("a.mp4"), "stream=pix_fmt,color_space"), "yuv420p,bt709");
  EXPECT_EQ(probe(write("a.mp4", {.pixel_format = "yuv444p10le"}), "stream=codec_name,pix_fmt"),
            "hevc,yuv444p10le");
}

TEST_F(Video, SettingsReachTheEncoder) {
  const auto x264_banner = [&](const EncodeSettings& settings) {
    return read_file(write("a.mp4", settings));
  };
  EXPECT_THAT(x264_banner({}), AllOf(HasSubstr("crf=18.0"), HasSubstr("subme=2")));
  EXPECT_THAT(x264_banner({.crf = 27.5, .preset = "Slow"}),
              AllOf(HasSubstr("crf=27.5"), HasSubstr("subme=8")));
  EXPECT_THAT(x264_banner({.bitrate = 300'000}), HasSubstr("rc=abr mbtree=1 bitrate=300"));
  EXPECT_THAT(x264_banner({.crf = 20, .bitrate = 300'000}), HasSubstr("vbv_maxrate=300"));
  EXPECT_THAT(x264_banner({}), HasSubstr("keyint=250"));
  EXPECT_THAT(x264_banner({.gop = 12}), HasSubstr("keyint=12 "));
  EXPECT_THAT(x264_banner({.gop = 12, .options = {{"g", "7"}, {"x264-params", "ref=5"}}}),
              AllOf(HasSubstr("keyint=7"), HasSubstr("ref=5")));
}

TEST_F(Video, RefusesWrongSettingsByName) {
  const auto refuses = [](const char* path, const EncodeSettings& settings, const char* cause) {
    EXPECT_THAT([&] { check_settings(path, settings); },
                ThrowsMessage<UsageError>(HasSubstr(cause)));
  };
  refuses("a.avi", {}, ".mp4, .mov");
  refuses("a.mp4", {.codec = "h246"}, "unknown codec 'h246'");
  refuses("a.mp4", {.codec = "aac"}, "unknown codec 'aac'");
  refuses("a.mp4", {.codec = "prores"}, "use .mov, .mkv");
  refuses("a.ts", {.codec = "mjpeg"}, ".ts cannot hold");
  refuses("a.mp4", {.crf = 52}, "0 to 51");
  refuses("a.mp4", {.gop = 0}, "gop must be from 1");
  refuses("a.y4m", {.gop = 30}, "no use for gop");
  refuses("a.mp4", {.preset = "quick"}, "veryfast");
  refuses("a.mp4", {.pixel_format = "yuv42"}, "unknown pixel_format");
  refuses("a.mov", {.codec = "prores", .pixel_format = "yuv420p"}, "it takes yuv422p10");
  refuses("a.mp4", {.codec = "h264", .options = {{"tuen", "film"}}}, "no option 'tuen'");
  refuses("a.png", {.crf = 20, .quality = 80}, "no use for crf, quality");
  EXPECT_NO_THROW(check_settings("A.JPG", {.quality = 80}));
  EXPECT_THROW(make("a.mp4", {.options = {{"tuen", "film"}}}), UsageError);
  EXPECT_THAT(files(), ::testing::IsEmpty());
}

TEST_F(Video, ListsTheEncodersThatOpen) {
  EXPECT_THAT(
      working_encoders(*device),
      ::testing::IsSupersetOf(
          {h26x::kIsBuilt ? "h264: libx264, h264_framepipe" : "h264: libx264", "ffv1: ffv1"}));
}

}  // namespace
}  // namespace framepipe::test
