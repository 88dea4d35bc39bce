#include <algorithm>
#include <iterator>
#include <sstream>

#include "tests/cli/program.h"

namespace framepipe::test {
namespace {

/// A file of the optional sample footage, and what an empty chain must make of it.
struct Sample {
  const char* path;
  int frames;
  const char* message = "";            ///< part of what is logged
  const char* kept_streams = nullptr;  ///< as ffprobe selects them; their packets stay the same
  const char* extension = ".mp4";
  int status = 0;
};

constexpr Sample kSamples[] = {
    {"drone/gopro_karma.mp4", 362, "", "a"},
    {"drone/aphill_short_klv.ts", 48, "", "d", ".ts"},
    {"cameras/iphone14pro_hlg_dovi_rot.mov", 4},
    {"cameras/android14_hlg10.mp4", 9, "", "a"},
    {"cameras/android_data_first_fullrange_rot.mp4", 3},
    {"cameras/flir_thermal_vfr.mp4", 84},
    {"cameras/sony_a7m3_1080i.mts", 13, "subtitle", "a"},
    {"awkward/dji_like.mp4", 30, "dbgi", "d:0"},
    {"awkward/thumb.mp4", 60},
    {"awkward/subs.mp4", 60, "", "s"},
    {"awkward/gps.mp4", 60},
    {"awkward/pcm.mov", 60, "", "a", ".mov"},
    {"awkward/vfr.mp4", 40},
    {"awkward/editlist.mp4", 45},
    {"awkward/open_gop.mp4", 100},
    {"awkward/one_frame.mp4", 1},
    {"awkward/dup_pts.mkv", 60, "timestamp"},
    {"awkward/fullrange10.mp4", 60},
    {"awkward/h264_422_10.mp4", 60},
    {"awkward/interlaced_offset.ts", 60},
    {"awkward/h264_5k.mp4", 3, "software"},
    {"awkward/odd.webm", 30, "padded"},
    {"awkward/reschange.ts", 90, "scaled"},
    {"awkward/cut_faststart.mp4", 29, "warning", nullptr, ".mp4", 3},
    {"awkward/no_moov.mp4", 0, "never finished", nullptr, ".mp4", 1},
};

std::string packets_of(const std::string& name, const std::string& streams) {
  return ffmpeg({"-i", name, "-map", "0:" + streams, "-c", "copy", "-f", "data", "-"});
}

class Samples : public Program, public testing::WithParamInterface<Sample> {
 protected:
  /// From the first frame.
  std::vector<double> frame_times(const std::string& name) const {
    std::vector<double> times;
    for (const std::string& line : probe(name, "frame=best_effort_timestamp_time")) {
      times.push_back(std::stod(line));
    }
    const double first = times.at(0);
    for (double& time : times) time -= first;
    return times;
  }

  /// What the input says of itself, the output must say too.
  void expect_same_description(const std::string& input, const std::string& output) const {
    const std::string entries =
        "stream=pix_fmt,color_range,color_space,color_transfer,color_primaries,sample_aspect_ratio:"
        "stream_side_data=rotation:stream_tags=timecode:format_tags=creation_time";
    const auto describe = [&](const std::string& name) {
      return lines_of(ffprobe({"-select_streams", "V:0", "-show_entries", entries, "-of",
                               "default=noprint_wrappers=1", name}));
    };
    const std::vector<std::string> written = describe(output);
    for (std::string line : describe(input)) {
      if (line.ends_with("=unknown") || line.ends_with("=N/A")) continue;
      // A GoPro's container contradicts its frames, and ffprobe 9 then gives the container's range.
      if (line == "color_range=tv" && probe(input, "stream=pix_fmt").at(0).starts_with("yuvj"))
        line = "color_range=pc";
      EXPECT_THAT(written, testing::Contains(line));
    }
    EXPECT_EQ(coordinates_of(output), coordinates_of(input));
    if (probe(input, "stream=field_order").at(0) == "progressive") return;
    const std::string fields = "frame=interlaced_frame,top_field_first";
    EXPECT_EQ(probe(output, fields), probe(input, fields));
  }

  /// A muxer may pad the numbers of `+51.5932-0.2431/` with zeros.
  static std::vector<double> coordinates_of(const std::string& name) {
    std::istringstream tag(
        ffprobe({"-show_entries", "format_tags=location", "-of", "csv=p=0", name}));
    return {std::istream_iterator<double>(tag), {}};
  }
};

// With the automatic back end and decoder, so that a machine with a GPU tests those.
TEST_P(Samples, ComeOutAsTheyShould) {
  const Sample& sample = GetParam();
  const auto input = sample_media(sample.path);
  if (!input) GTEST_SKIP() << "no sample footage";
  write_file(folder / "copy.yaml", "outputs: [{preset: superfast}]");
  const std::string output = folder / (std::string("out") + sample.extension);
  const ProcessResult result = framepipe({"run", "copy.yaml", *input, "-o", output});
  ASSERT_EQ(result.status, sample.status) << result.err;
  EXPECT_THAT(result.err, HasSubstr(sample.message));
  if (sample.frames == 0) {
    EXPECT_THAT(files(), ElementsAre("copy.yaml"));
    return;
  }

  const std::vector<double> times = frame_times(output);
  EXPECT_EQ(times.size(), sample.frames);
  if (std::string_view(sample.path).ends_with(".mp4")) {
    EXPECT_THAT(times, testing::Pointwise(testing::DoubleNear(1e-5), frame_times(*input)));
  }
  expect_same_description(*input, output);
  if (sample.kept_streams != nullptr) {
    const std::string packets = packets_of(*input, sample.kept_streams);
    EXPECT_TRUE(!packets.empty() && packets_of(output, sample.kept_streams) == packets);
  }
}

INSTANTIATE_TEST_SUITE_P(, Samples, testing::ValuesIn(kSamples), [](const auto& test) {
  return std::filesystem::path(test.param.path).stem().string();
});

TEST_F(Program, AGoProFlightKeepsItsTelemetryAndGivesStills) {
  const auto input = sample_media("drone/gopro_karma.mp4");
  if (!input) GTEST_SKIP() << "no sample footage";
  write_file(
      folder / "a.yaml",
      "outputs: [{path: a.mp4, chain: [{resize: {width: 64}}]}, {path: s/a.jpg, chain: [select]}]");
  succeed({"run", "a.yaml", *input});
  const auto telemetry = [this](const std::string& name) {
    const std::vector<std::string> tags = probe(name, "stream=codec_tag_string", "d");
    const auto index = std::find(tags.begin(), tags.end(), "gpmd") - tags.begin();
    return packets_of(name, probe(name, "stream=index", "d").at(index));
  };
  EXPECT_TRUE(telemetry(folder / "a.mp4") == telemetry(*input));
  EXPECT_EQ(lines_of(read_file(folder / "s/a_frames.csv")).size(), 1 + 13);
}

TEST_F(Program, ASteadiedGoProFlightWarnsOfItsGyroData) {
  const auto input = sample_media("drone/gopro_karma.mp4");
  if (!input) GTEST_SKIP() << "no sample footage";
  EXPECT_THAT(
      succeed({"run", "steady", *input, "--frames", "3", "--add", "resize: {width: 64}"}).err,
      HasSubstr("stabilized, so any gyro data"));
}

TEST_F(Program, ADronePhotoKeepsItsTypeSizeAndExif) {
  const auto input = sample_media("stills/DJI_0024.JPG");
  if (!input) GTEST_SKIP() << "no sample footage";
  succeed({"run", "equalize", *input});
  EXPECT_THAT(probe("DJI_0024_equalize.JPG", "stream=width,height"), ElementsAre("4000", "2250"));
  const std::string tags =  // by their names in older and in newer FFmpeg
      "frame_tags=GPSLatitude,GPSLongitude,GPSInfo/GPSLatitude,GPSInfo/GPSLongitude";
  EXPECT_EQ(probe(*input, tags).size(), 2);
  EXPECT_EQ(probe("DJI_0024_equalize.JPG", tags), probe(*input, tags));
}

}  // namespace
}  // namespace framepipe::test
