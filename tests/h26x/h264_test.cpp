#include "core/cpu_device.h"
#include "encode/h26x/h264/headers.h"
#include "tests/h26x/clips.h"

namespace framepipe::test {
namespace {

TEST(H264, VectorsStayInTheLevelsRange) {
  const Clip clip{.width = 48, .height = 400, .frames = 17, .speed = 7};
  h26x::Settings settings = clip.settings(kH264);
  EXPECT_GT(longest_vertical_vector(encode_clip(clip, settings, *open_cpu_device(2))), 64);
  settings.frame_rate = {10, 1};
  ASSERT_EQ(h26x::h264::choose_level(settings).vertical_range, 64);
  EXPECT_LT(longest_vertical_vector(encode_clip(clip, settings, *open_cpu_device(2))), 64);
}

TEST(H264, MacroblocksOfNoiseTakeNoMoreBitsThanTheStandardAllows) {
  const Clip clip{Scene::kNoise, 64, 64, 9};
  for (const h26x::CodedPicture& picture :
       encode_clip(clip, clip.settings(kH264, 1), *open_cpu_device(2)).pictures)
    EXPECT_LE(8 * picture.bytes.size(), 16 * 3200) << picture.number;
}

TEST(H264Level, IsTheLowestThatHoldsTheSizeTheRateAndTheReferences) {
  const auto level = [](int width, int height, int fps, std::optional<std::int64_t> bitrate = {}) {
    return h26x::h264::choose_level({.format = {.width = width, .height = height},
                                     .frame_rate = {fps, 1},
                                     .bitrate = bitrate})
        .idc;
  };
  EXPECT_EQ(level(640, 360, 30), 30);
  EXPECT_EQ(level(1280, 720, 30), 31);
  EXPECT_EQ(level(1920, 1080, 30), 40);
  EXPECT_EQ(level(1920, 1080, 30, 30'000'000), 41);
  EXPECT_EQ(level(1920, 1080, 60), 42);
  EXPECT_EQ(level(3840, 2160, 30), 51);
  EXPECT_EQ(level(3840, 2160, 60), 52);
  EXPECT_EQ(level(5472, 3648, 30), 60);
  EXPECT_EQ(level(4112, 16, 1), 42);
  EXPECT_TRUE(h26x::h264::has_level({.width = 8192, .height = 4320}));
  EXPECT_FALSE(h26x::h264::has_level({.width = 8192, .height = 6144}));
}

}  // namespace
}  // namespace framepipe::test
