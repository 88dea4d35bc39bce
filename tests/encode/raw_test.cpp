#include <cstring>

#include "media/output_tag.h"
#include "tests/encode/sink_fixture.h"

namespace framepipe::test {
namespace {

using ::testing::HasSubstr;

using Y4m = SinkTest;
using Npy = SinkTest;

constexpr std::size_t kNpyHeaderBytes = 128;

TEST_F(Y4m, HoldsTheFramesExactly) {
  for (const char* name : {"yuv420p", "yuv422p10", "yuv444p16", "gray", "gray12"}) {
    recording.format = picture_format(name, 38, 21);
    EXPECT_EQ(mean_error(decode_raw(write("a.y4m"), name), raw_pattern(recording.format, 5)), 0)
        << name;
  }
}

TEST_F(Y4m, ItsLongestHeaderIsStillReadAndTagged) {
  recording.format = picture_format("yuv420p", 3840, 1080);
  recording.format.color.chroma_location = 1;
  recording.format.field_order = FieldOrder::kTopFirst;
  recording.frame_rate = {30000, 1001};
  const auto path = write("a.y4m", {}, 1);
  EXPECT_EQ(probe(path, "stream=color_range,chroma_location,field_order,r_frame_rate"),
            "tv,left,tt,30000/1001");
  EXPECT_THAT(read_file(path).substr(0, 100), HasSubstr(media::kOutputTag));
}

TEST_F(Y4m, SaysWhatItCannotHold) {
  recording.format = picture_format("rgb24");
  times = {0, 100, 900, 1000};
  EXPECT_EQ(probe(write("a.y4m", {}, 3), "stream=pix_fmt"), "yuv444p");
  EXPECT_THAT(log.text, AllOf(HasSubstr("converted to 4:4:4"), HasSubstr("uneven timing")));
}

TEST_F(Npy, HoldsLumaOrInterleavedRgb) {
  const auto check = [&](const char* name, const char* description) {
    recording.format = picture_format(name, 37, 21);
    const std::string file = read_file(write("a.npy"));
    EXPECT_EQ(file.substr(0, 10), std::string("\x93NUMPY\1\0\x76\0", 10));
    EXPECT_THAT(file.substr(0, kNpyHeaderBytes),
                AllOf(HasSubstr(description), ::testing::EndsWith(" \n")));
    EXPECT_EQ(mean_error(file.substr(kNpyHeaderBytes), raw_pattern(recording.format, 5, 1)), 0);
  };
  check("yuv420p", "{'descr': '|u1', 'fortran_order': False, 'shape': (5, 21, 37), }");
  check("yuv420p10", "'<u2', 'fortran_order': False, 'shape': (5, 21, 37)");
  check("rgb24", "'|u1', 'fortran_order': False, 'shape': (5, 21, 37, 3)");
}

TEST_F(Npy, HoldsCoefficientsAsTheyAre) {
  for (const char* name : {"yuv420p", "rgb24", "rgba"}) {
    recording.format = picture_format(name, 8, 4);
    recording.format.coefficients = {.planes = 3, .wavelet_levels = 1};
    const std::string file = read_file(write("a.npy", {}, 1));
    EXPECT_THAT(file, HasSubstr("'<f4'"));
    float second = 0;
    std::memcpy(&second, &file.at(kNpyHeaderBytes + sizeof(float)), sizeof(float));
    const int is_rgb = recording.format.model == ColorModel::kRgb ? 1 : 0;
    EXPECT_EQ(second, pattern_value(recording.format, is_rgb, 1 - is_rgb, 0, 0) + 0.5F) << name;
  }
}

}  // namespace
}  // namespace framepipe::test
