#include <set>

#include "core/cpu_device.h"
#include "encode/h26x/hevc/headers.h"
#include "tests/h26x/clips.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace framepipe::test {
namespace {

TEST(Hevc, FfmpegChecksThePictureHashes) {
  const Clip clip{.width = 64, .height = 48, .frames = 1};
  h26x::Settings settings = clip.settings(kHevc10);
  settings.writes_hashes = true;
  std::string stream = encode_clip(clip, settings, *open_cpu_device(2)).stream;
  stream[stream.size() - 2] ^= 0x40;
  EXPECT_THAT([&] { decode_strictly(stream, settings.standard); },
              ::testing::ThrowsMessage<std::runtime_error>(::testing::HasSubstr("checksum")));
}

/// Only a decoder with a thread for each row reads the entry points.
TEST(Hevc, RowsDecodeFromTheirEntryPoints) {
  for (const Clip& clip : {Clip{.width = 320, .height = 180}, Clip{Scene::kNoise, 130, 130, 9},
                           Clip{Scene::kFlat, 4096, 96, 4}}) {
    const EncodedClip encoded = encode_clip(clip, clip.settings(kHevc10), *open_cpu_device(2));
    const TempFolder folder;
    write_file(folder / "a.hevc", encoded.stream);
    EXPECT_TRUE(ffmpeg({"-thread_type", "slice", "-threads", "4", "-i", folder / "a.hevc",
                        "-fps_mode", "passthrough", "-f", "rawvideo", "-"}) ==
                encoded.reconstruction);
  }
}

TEST(Hevc, EntryPointsCountEscapedBytes) {
  const std::vector<std::vector<std::uint8_t>> rows{{0, 0, 1, 0x80}, {0x80}};
  // One offset follows, of three bits, and it is 5 less 1: 010 011 100, and then the stop bit.
  EXPECT_THAT(h26x::hevc::slice_unit({}, rows),
              ::testing::ElementsAre(0, 0, 0, 1, 0x4e, 0x40, 0, 0, 3, 1, 0x80, 0x80));
}

TEST(Hevc, TreesOfNoiseTakeNoMoreBitsThanTheStandardAllows) {
  const Clip clip{Scene::kNoise, 32, 32, 9};
  for (const Profile& profile : {kHevc, kHevc10}) {
    for (const h26x::CodedPicture& picture :
         encode_clip(clip, clip.settings(profile, 1), *open_cpu_device(2)).pictures)
      EXPECT_LE(8 * picture.bytes.size(), 1536 * profile.depth * 5 / 3) << picture.number;
  }
}

TEST(Hevc, ASkyOfTenBitsKeepsItsFineSteps) {
  const Clip clip{Scene::kSky, 320, 192, 9};
  const std::vector<int> samples = samples_of(
      encode_clip(clip, clip.settings(kHevc10, 18), *open_cpu_device(2)).reconstruction, 10);
  const int luma = clip.width * clip.height;
  for (int number = 0; number < clip.frames; ++number) {
    const auto frame = std::span(samples).subspan(number * luma * 3 / 2, luma);
    const std::vector<int> source = samples_of(clip.frame(number, 10), 10);
    // A band has an edge as high as a step of 8 bits, which is 4, and leaves values out.
    int highest_step = 0;
    for (int i = clip.width; i < luma; ++i)
      highest_step = std::max(highest_step, std::abs(frame[i] - frame[i - clip.width]));
    EXPECT_LE(highest_step, 2) << number;
    EXPECT_GE(std::set(frame.begin(), frame.end()).size(), source[luma - 1] - source[0] - 2);
  }
}

TEST(HevcLevel, IsTheLowestThatHoldsTheSizeAndTheRate) {
  using h26x::hevc::Level;
  const auto level = [](int width, int height, int fps, std::optional<double> crf,
                        std::optional<std::int64_t> bitrate = {}) {
    return h26x::hevc::choose_level({.format = {.width = width, .height = height},
                                     .frame_rate = {fps, 1},
                                     .crf = crf,
                                     .bitrate = bitrate});
  };
  EXPECT_EQ(level(1280, 720, 30, {}, 5'000'000), (Level{93, false}));
  EXPECT_EQ(level(1920, 1080, 30, {}, 10'000'000), (Level{120, false}));
  EXPECT_EQ(level(1920, 1080, 60, {}, 10'000'000), (Level{123, false}));
  EXPECT_EQ(level(3840, 2160, 30, {}, 20'000'000), (Level{150, false}));
  EXPECT_EQ(level(3840, 2160, 30, {}, 100'000'000), (Level{150, true}));
  EXPECT_EQ(level(3840, 2160, 30, 18, 60'000'000), (Level{153, true}));
  EXPECT_EQ(level(3840, 2160, 30, 18, 10'000'000), (Level{150, false}));
  EXPECT_EQ(level(1920, 1080, 30, 28, 130'000'000), (Level{156, true}));
  EXPECT_EQ(level(200, 120, 15, 24, 500'000), (Level{60, false}));
  EXPECT_EQ(level(3840, 2160, 30, 18), (Level{153, true}));
  EXPECT_EQ(level(3840, 2160, 30, 32), (Level{150, false}));
  EXPECT_EQ(level(3840, 2160, 60, 1), (Level{156, true}));
  EXPECT_EQ(level(5472, 3648, 30, 18), (Level{180, true}));
  h26x::Settings only_key_frames{
      .format = {.width = 200, .height = 120}, .frame_rate = {15, 1}, .crf = 24};
  EXPECT_EQ(h26x::hevc::choose_level(only_key_frames), (Level{30, false}));
  only_key_frames.gop = 1;
  EXPECT_EQ(h26x::hevc::choose_level(only_key_frames), (Level{60, false}));
  EXPECT_TRUE(h26x::hevc::has_level({.width = 8192, .height = 4320}));
  EXPECT_FALSE(h26x::hevc::has_level({.width = 8192, .height = 6144}));
}

}  // namespace
}  // namespace framepipe::test
