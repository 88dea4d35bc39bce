#include <cstdio>  // before jpeglib.h, which uses FILE and includes nothing
// clang-format off
#include <jpeglib.h>
// clang-format on

#include <algorithm>
#include <cmath>

#include "tests/decode/harness.h"

namespace framepipe::test {
namespace {

using testing::HasSubstr;

struct Sample {
  std::string name;
  std::size_t frames;
  std::string format;
  std::string warning;
};

/// A colour JPEG's planes, by libjpeg's row interface. JPEG does not fix how its inverse DCT
/// rounds, so FFmpeg's decoder is no exact reference.
std::vector<int> samples_by_libjpeg(const std::filesystem::path& path, const FrameFormat& format) {
  const std::string bytes = read_file(path);
  jpeg_error_mgr messages{};
  jpeg_decompress_struct jpeg{};
  jpeg.err = jpeg_std_error(&messages);
  jpeg_create_decompress(&jpeg);
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_read_header(&jpeg, TRUE);
  jpeg.out_color_space = JCS_YCbCr;
  jpeg.do_fancy_upsampling = FALSE;  // so that chroma is only repeated
  jpeg_start_decompress(&jpeg);
  const std::size_t row_bytes = std::size_t{3} * jpeg.output_width;
  std::vector<JSAMPLE> pixels(row_bytes * jpeg.output_height);
  while (jpeg.output_scanline < jpeg.output_height) {
    JSAMPROW row = &pixels[row_bytes * jpeg.output_scanline];
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  jpeg_destroy_decompress(&jpeg);

  std::vector<int> samples;
  for (int plane = 0; plane < 3; ++plane) {
    const int across = plane > 0 ? 1 << format.chroma_shift_x : 1;
    const int down = plane > 0 ? 1 << format.chroma_shift_y : 1;
    for (int y = 0; y < format.height; y += down) {
      for (int x = 0; x < format.width; x += across)
        samples.push_back(pixels.at(row_bytes * y + 3 * x + plane));
    }
  }
  return samples;
}

class SampleFootage : public testing::TestWithParam<Sample> {};

TEST_P(SampleFootage, GivesEveryFrame) {
  const Sample& sample = GetParam();
  const auto path = sample_media(sample.name);
  if (!path) GTEST_SKIP() << "no sample footage";
  const Reading reading = read_input(*path);
  EXPECT_EQ(reading.frames.size(), sample.frames);
  EXPECT_THAT(reading.recording.format.describe(), HasSubstr(sample.format));
  EXPECT_EQ(reading.damage, std::nullopt);
  if (sample.warning.empty()) {
    EXPECT_EQ(reading.log, "");
    if (reading.recording.is_photo) {
      EXPECT_TRUE(samples_in(*path) == samples_by_libjpeg(*path, reading.recording.format));
    } else {
      EXPECT_EQ(reading.hashes(), hashes_by_ffmpeg(*path, reading.recording.format));
    }
  } else {
    EXPECT_THAT(reading.log, HasSubstr(sample.warning));
  }
  for (const SeenFrame& frame : reading.frames) EXPECT_GT(frame.duration, 0);
  // The outputs' timeline starts with the first frame, or with a packet that comes before it.
  double start = reading.frames.at(0).pts * reading.recording.time_base.value();
  for (const SeenPacket& packet : reading.packets) start = std::min(start, std::abs(packet.start));
  EXPECT_EQ(start, 0);
}

const std::vector<Sample> kSamples{
    {"drone/gopro_karma.mp4", 362, "854x480 yuv420p, full"},
    {"drone/aphill_short_klv.ts", 48, "720x480 yuv420p"},
    {"cameras/iphone14pro_hlg_dovi_rot.mov", 4, "1280x720 yuv420p10"},
    {"cameras/android14_hlg10.mp4", 9, "1920x1080 yuv420p10"},
    {"cameras/android_data_first_fullrange_rot.mp4", 3, "1920x1080 yuv420p, full"},
    {"cameras/flir_thermal_vfr.mp4", 84, "1080x1440"},
    {"cameras/sony_a7m3_1080i.mts", 13, "1920x1080"},
    {"stills/DJI_0024.JPG", 1, "4000x2250 yuv420p, full"},
    {"awkward/dji_like.mp4", 30, "320x180"},
    {"awkward/thumb.mp4", 60, "320x180"},
    {"awkward/subs.mp4", 60, "320x180"},
    {"awkward/gps.mp4", 60, "320x180"},
    {"awkward/pcm.mov", 60, "320x180"},
    {"awkward/vfr.mp4", 40, "320x180"},
    {"awkward/editlist.mp4", 45, "320x180"},
    {"awkward/open_gop.mp4", 100, "320x180"},
    {"awkward/one_frame.mp4", 1, "320x180"},
    {"awkward/dup_pts.mkv", 60, "320x180", "nudged"},
    {"awkward/fullrange10.mp4", 60, "yuv420p10, full"},
    {"awkward/h264_422_10.mp4", 60, "yuv422p10, limited"},
    {"awkward/interlaced_offset.ts", 60, "320x180"},
    {"awkward/h264_5k.mp4", 3, "5312x2988"},
    {"awkward/odd.webm", 30, "321x181"},
    {"awkward/reschange.ts", 90, "320x180", "scaled to 320x180"},
};

std::string name_of_sample(const testing::TestParamInfo<Sample>& info) {
  return std::filesystem::path(info.param.name).stem();
}

INSTANTIATE_TEST_SUITE_P(Decode, SampleFootage, testing::ValuesIn(kSamples), name_of_sample);

TEST(SampleTraits, AreFoundWhereHeadersMislead) {
  if (!sample_media("cameras")) GTEST_SKIP() << "no sample footage";
  const auto recording_of = [](const char* name) {
    return decode::open_input({.path = *sample_media(name)})->recording();
  };
  EXPECT_NEAR(recording_of("cameras/flir_thermal_vfr.mp4").frame_rate.value(), 7.4, 0.01);
  const media::Recording sony = recording_of("cameras/sony_a7m3_1080i.mts");
  EXPECT_EQ(sony.frame_rate, (Rational{25, 1}));
  EXPECT_EQ(sony.format.field_order, FieldOrder::kTopFirst);
  const media::Recording phone = recording_of("cameras/iphone14pro_hlg_dovi_rot.mov");
  EXPECT_EQ(phone.format.color.transfer, ColorTags::kHlgTransfer);
  EXPECT_TRUE(phone.format.orientation.swaps_axes());
  EXPECT_EQ(phone.expected_frames, 4);
  EXPECT_FALSE(recording_of("stills/DJI_0024.JPG").photo.exif.empty());
}

TEST(SampleTraits, DamageIsNamed) {
  if (!sample_media("awkward")) GTEST_SKIP() << "no sample footage";
  const Reading cut = read_input(*sample_media("awkward/cut_faststart.mp4"));
  EXPECT_EQ(cut.frames.size(), 29);
  EXPECT_THAT(cut.damage.value_or(""), HasSubstr("29 of its 60 frames"));
  EXPECT_THAT(error_of_reading(*sample_media("awkward/no_moov.mp4")), HasSubstr("never finished"));
}

}  // namespace
}  // namespace framepipe::test
