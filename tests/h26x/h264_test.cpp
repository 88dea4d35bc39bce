#include <cmath>

#include "core/cpu_device.h"
#include "core/gpu_device.h"
#include "encode/h26x/h264/headers.h"
#include "tests/h26x/clips.h"
#include "tests/support/files.h"
#include "tests/support/gpu.h"
#include "tests/support/process.h"

namespace framepipe::test {
namespace {

using ::testing::ElementsAre;

class H264 : public ::testing::Test {
 protected:
  EncodedClip encode(const Clip& clip, const h26x::Settings& settings, EncodeOptions options = {}) {
    return encode_clip(clip, settings, *cpu, options);
  }

  std::unique_ptr<Device> cpu = open_cpu_device(2);
};

class H264Corner : public H264, public ::testing::WithParamInterface<Corner> {};

TEST_P(H264Corner, FfmpegDecodesTheEncodersOwnReconstruction) {
  const Clip& clip = GetParam().clip;
  const EncodedClip encoded = encode(clip, GetParam().settings);
  ASSERT_EQ(encoded.reconstruction.size(), clip.frames * clip.frame(0).size());
  EXPECT_TRUE(decode_strictly(encoded.stream) == encoded.reconstruction);
}

TEST_P(H264Corner, TheGpuGivesTheCpusBytes) {
  FRAMEPIPE_NEED_GPU();
  const EncodedClip expected = encode(GetParam().clip, GetParam().settings);
  const EncodedClip encoded =
      encode_clip(GetParam().clip, GetParam().settings, *open_cuda_device(find_gpu(0)));
  EXPECT_TRUE(encoded.stream == expected.stream);
  EXPECT_TRUE(encoded.reconstruction == expected.reconstruction);
}

INSTANTIATE_TEST_SUITE_P(Each, H264Corner, ::testing::ValuesIn(corners()),
                         ::testing::PrintToStringParamName());

TEST_F(H264, BytesDoNotDependOnBatchesThreadsOrMemory) {
  const Clip clip{Scene::kCuts, 96, 64, 150};
  for (const bool has_bitrate : {false, true}) {
    h26x::Settings settings = clip.settings();
    if (has_bitrate) settings.bitrate = 60'000;
    const std::string expected = encode(clip, settings).stream;
    settings.keeps_reconstruction = false;
    EXPECT_TRUE(encode(clip, settings, {.batch = 1, .has_least_memory = true}).stream == expected);
    EXPECT_TRUE(encode_clip(clip, settings, *open_cpu_device(1), {.batch = 37}).stream == expected);
  }
}

void expect_within_demand(const std::function<std::unique_ptr<Device>()>& open) {
  const Clip clip{.frames = 130};
  for (const bool has_least_memory : {true, false}) {
    const std::unique_ptr<Device> device = open();
    const h26x::Settings settings = clip.settings();
    const MemoryDemand demand = encode_clip(clip, settings, *device, {1, has_least_memory}).demand;
    const auto bytes = [&](MemoryAmount amount) {
      return device->space() == MemorySpace::kHost ? amount.host : amount.device;
    };
    const std::size_t peak = device->budget(device->space()).peak() - frame_bytes(settings.format);
    EXPECT_LE(peak, bytes(has_least_memory ? demand.least : demand.most));
    EXPECT_GT(peak, bytes(demand.least) * 2 / 3);
  }
}

TEST_F(H264, TakesNoMoreMemoryThanItWasGranted) {
  expect_within_demand([] { return open_cpu_device(2); });
}

TEST_F(H264, TakesNoMoreOfTheGpusMemoryThanItWasGranted) {
  FRAMEPIPE_NEED_GPU();
  expect_within_demand([] { return open_cuda_device(find_gpu(0)); });
}

TEST_F(H264, KeyFramesComeAtCutsAndAtTheEndOfAGop) {
  const Clip cuts{.scene = Scene::kCuts, .frames = 40};
  EXPECT_THAT(encode(cuts, cuts.settings()).key_frames(), ElementsAre(0, 11, 22, 33));
  const Clip steady{.frames = 40};
  h26x::Settings settings = steady.settings();
  EXPECT_THAT(encode(steady, settings).key_frames(), ElementsAre(0));
  settings.gop = 15;
  EXPECT_THAT(encode(steady, settings).key_frames(), ElementsAre(0, 15, 30));
  const Clip noise{Scene::kNoise, 64, 48, 20};
  EXPECT_THAT(encode(noise, noise.settings()).key_frames(), ElementsAre(0));
}

TEST_F(H264, NoiseAfterARepeatedFrameIsNoCut) {
  for (const int repeats : {2, 5}) {
    const Clip clip{
        .scene = Scene::kNoise, .width = 64, .height = 48, .frames = 40, .repeats = repeats};
    EXPECT_THAT(encode(clip, clip.settings()).key_frames(), ElementsAre(0)) << repeats;
  }
}

TEST_F(H264, VectorsStayInTheLevelsRange) {
  const Clip clip{.width = 48, .height = 400, .frames = 17, .speed = 7};
  h26x::Settings settings = clip.settings();
  EXPECT_GT(longest_vertical_vector(encode(clip, settings)), 64);
  settings.frame_rate = {10, 1};
  ASSERT_EQ(h26x::h264::choose_level(settings).vertical_range, 64);
  EXPECT_LT(longest_vertical_vector(encode(clip, settings)), 64);
}

TEST_F(H264, MacroblocksOfNoiseTakeNoMoreBitsThanTheStandardAllows) {
  const Clip clip{Scene::kNoise, 64, 64, 9};
  for (const h26x::CodedPicture& picture : encode(clip, clip.settings(1)).pictures)
    EXPECT_LE(8 * picture.bytes.size(), 16 * 3200) << picture.number;
}

TEST_F(H264, CanBeDroppedWithGroupsInFlight) {
  const Clip clip{.width = 64, .height = 48, .frames = 90};
  EXPECT_THAT([&] { encode(clip, clip.settings(), {.batch = 90, .most_pictures = 12}); },
              ::testing::ThrowsMessage<std::runtime_error>("no more"));
  EXPECT_EQ(cpu->budget(MemorySpace::kHost).used(), 0);
}

TEST_F(H264, AHigherCrfIsSmallerAndWorse) {
  const Clip clip;
  std::size_t last_size = SIZE_MAX;
  double last_psnr = INFINITY;
  for (const int crf : {1, 12, 18, 24, 30, 40, 51}) {
    const EncodedClip encoded = encode(clip, clip.settings(crf));
    EXPECT_LT(encoded.stream.size(), std::exchange(last_size, encoded.stream.size())) << crf;
    const double quality = psnr(clip, encoded.reconstruction);
    EXPECT_LT(quality, std::exchange(last_psnr, quality)) << crf;
  }
}

class H264BesideX264 : public H264 {
 protected:
  void SetUp() override {
    if (ffmpeg({"-encoders"}).find("libx264") == std::string::npos)
      GTEST_SKIP() << "FFmpeg lacks libx264";
  }

  std::string x264(const std::string& gop) const {
    const TempFolder folder;
    std::string frames;
    for (int i = 0; i < clip.frames; ++i) frames += clip.frame(i);
    write_file(folder / "a.yuv", frames);
    return ffmpeg({"-s", "320x180", "-r", "30", "-i", folder / "a.yuv", "-c:v", "libx264",
                   "-preset", "veryfast", "-crf", "23", "-g", gop, "-threads", "1", "-f", "h264",
                   "-"});
  }

  Clip clip{.width = 320, .height = 180, .frames = 33};
};

TEST_F(H264BesideX264, ACrfGivesItsQualityWithKeyFramesAlone) {
  clip.frames = 9;
  h26x::Settings settings = clip.settings();
  settings.gop = 1;
  EXPECT_NEAR(psnr(clip, encode(clip, settings).reconstruction),
              psnr(clip, decode_strictly(x264("1"))), 1);
}

/// A fault in a search or a decision leaves the stream valid, and shows only in its size.
TEST_F(H264BesideX264, IsAsGoodAtTheSameSize) {
  const std::string theirs = x264("250");
  for (int crf = 20;; ++crf) {
    const EncodedClip ours = encode(clip, clip.settings(crf));
    if (ours.stream.size() > theirs.size()) continue;
    EXPECT_GT(psnr(clip, ours.reconstruction), psnr(clip, decode_strictly(theirs))) << crf;
    break;
  }
}

TEST_F(H264, MeetsABitrateOverTwentySeconds) {
  const auto share_of = [&](int bitrate, Clip clip) {
    clip.width = 96;
    clip.height = 64;
    clip.frames = 600;
    h26x::Settings settings = clip.settings();
    settings.crf.reset();
    settings.bitrate = bitrate;
    return encode(clip, settings).stream.size() * 8 / 20.0 / bitrate;
  };
  EXPECT_NEAR(share_of(30'000, {}), 1, 0.1);
  EXPECT_NEAR(share_of(200'000, {.scene = Scene::kCuts}), 1, 0.1);
  EXPECT_NEAR(share_of(30'000, {.black_frames = 60}), 1, 0.1);
  EXPECT_NEAR(share_of(30'000, {.frozen_frames = 150}), 1, 0.1);
}

TEST_F(H264, NoiseDoesNotSpendSecondsOfABitrateAtTheStart) {
  const Clip clip{Scene::kNoise, 96, 64, 9};
  h26x::Settings settings = clip.settings();
  settings.crf.reset();
  settings.frame_rate = {5, 1};
  settings.bitrate = 100'000;
  const double allowed = 100'000 * (clip.frames / 5.0 + h26x::Settings::kBufferSeconds);
  EXPECT_LT(8.0 * encode(clip, settings).stream.size(), allowed);
}

TEST_F(H264, ABitrateBesideACrfIsACeiling) {
  const Clip clip{Scene::kCuts, 96, 64, 300};
  h26x::Settings settings = clip.settings(12);
  const std::string unlimited = encode(clip, settings).stream;
  const double natural_rate = unlimited.size() * 8 / 10.0;

  settings.bitrate = std::llround(4 * natural_rate);
  EXPECT_NEAR(encode(clip, settings).stream.size(), unlimited.size(), 0.01 * unlimited.size());

  const double rate = natural_rate / 4;
  settings.bitrate = std::llround(rate);
  const EncodedClip limited = encode(clip, settings);
  const double capacity = rate * h26x::Settings::kBufferSeconds;
  double buffered = capacity;
  for (const h26x::CodedPicture& picture : limited.pictures) {
    buffered -= 8.0 * picture.bytes.size();
    ASSERT_GE(buffered, 0) << "at frame " << picture.number;
    buffered = std::min(buffered + rate / 30, capacity);
  }
  EXPECT_GT(limited.stream.size() * 8 / 10.0, 0.85 * rate);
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
