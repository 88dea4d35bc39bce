// What holds for both standards.

#include <cmath>

#include "core/cpu_device.h"
#include "core/gpu_device.h"
#include "tests/h26x/clips.h"
#include "tests/support/files.h"
#include "tests/support/gpu.h"
#include "tests/support/process.h"

namespace framepipe::test {
namespace {

using ::testing::ElementsAre;

class OwnStream : public ::testing::TestWithParam<Profile> {
 protected:
  EncodedClip encode(const Clip& clip, const h26x::Settings& settings, EncodeOptions options = {}) {
    return encode_clip(clip, settings, *cpu, options);
  }

  std::unique_ptr<Device> cpu = open_cpu_device(2);
};

class OwnStreamCorner : public ::testing::TestWithParam<Corner> {};

TEST_P(OwnStreamCorner, DecodersGiveTheEncodersOwnReconstruction) {
  const auto& [name, clip, settings] = GetParam();
  const EncodedClip encoded = encode_clip(clip, settings, *open_cpu_device(2));
  ASSERT_EQ(encoded.reconstruction.size(),
            clip.frames * clip.frame(0, settings.format.depth).size());
  EXPECT_TRUE(decode_strictly(encoded.stream, settings.standard) == encoded.reconstruction);
  if (settings.standard == h26x::Standard::kHevc) {
    EXPECT_TRUE(decode_with_libde265(encoded.stream) == encoded.reconstruction);
  }
}

TEST_P(OwnStreamCorner, TheGpuGivesTheCpusBytes) {
  FRAMEPIPE_NEED_GPU();
  const auto& [name, clip, settings] = GetParam();
  const EncodedClip expected = encode_clip(clip, settings, *open_cpu_device(2));
  const EncodedClip encoded = encode_clip(clip, settings, *open_cuda_device(find_gpu(0)));
  EXPECT_TRUE(encoded.stream == expected.stream);
  EXPECT_TRUE(encoded.reconstruction == expected.reconstruction);
}

INSTANTIATE_TEST_SUITE_P(H264, OwnStreamCorner, ::testing::ValuesIn(corners(kH264)),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Hevc, OwnStreamCorner, ::testing::ValuesIn(corners(kHevc)),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Hevc10, OwnStreamCorner, ::testing::ValuesIn(corners(kHevc10)),
                         ::testing::PrintToStringParamName());

TEST_P(OwnStream, BytesDoNotDependOnBatchesThreadsOrMemory) {
  const Clip clip{Scene::kCuts, 96, 64, 150};
  for (const bool has_bitrate : {false, true}) {
    h26x::Settings settings = clip.settings(GetParam());
    if (has_bitrate) settings.bitrate = 60'000;
    const std::string expected = encode(clip, settings).stream;
    settings.keeps_reconstruction = false;
    EXPECT_TRUE(encode(clip, settings, {.batch = 1, .has_least_memory = true}).stream == expected);
    EXPECT_TRUE(encode_clip(clip, settings, *open_cpu_device(1), {.batch = 37}).stream == expected);
  }
}

void expect_within_demand(const Profile& profile,
                          const std::function<std::unique_ptr<Device>()>& open) {
  const Clip clip{.frames = 130};
  for (const bool has_least_memory : {true, false}) {
    const std::unique_ptr<Device> device = open();
    const h26x::Settings settings = clip.settings(profile);
    const MemoryDemand demand = encode_clip(clip, settings, *device, {1, has_least_memory}).demand;
    const auto bytes = [&](MemoryAmount amount) {
      return device->space() == MemorySpace::kHost ? amount.host : amount.device;
    };
    const std::size_t peak = device->budget(device->space()).peak() - frame_bytes(settings.format);
    EXPECT_LE(peak, bytes(has_least_memory ? demand.least : demand.most));
    EXPECT_GT(peak, bytes(demand.least) * 2 / 3);
  }
}

TEST_P(OwnStream, TakesNoMoreMemoryThanItWasGranted) {
  expect_within_demand(GetParam(), [] { return open_cpu_device(2); });
}

TEST_P(OwnStream, TakesNoMoreOfTheGpusMemoryThanItWasGranted) {
  FRAMEPIPE_NEED_GPU();
  expect_within_demand(GetParam(), [] { return open_cuda_device(find_gpu(0)); });
}

TEST_P(OwnStream, KeyFramesComeAtCutsAndAtTheEndOfAGop) {
  const Clip cuts{.scene = Scene::kCuts, .frames = 40};
  EXPECT_THAT(encode(cuts, cuts.settings(GetParam())).key_frames(), ElementsAre(0, 11, 22, 33));
  const Clip steady{.frames = 40};
  h26x::Settings settings = steady.settings(GetParam());
  EXPECT_THAT(encode(steady, settings).key_frames(), ElementsAre(0));
  settings.gop = 15;
  EXPECT_THAT(encode(steady, settings).key_frames(), ElementsAre(0, 15, 30));
  const Clip noise{Scene::kNoise, 64, 48, 20};
  EXPECT_THAT(encode(noise, noise.settings(GetParam())).key_frames(), ElementsAre(0));
}

TEST_P(OwnStream, NoiseAfterARepeatedFrameIsNoCut) {
  for (const int repeats : {2, 5}) {
    const Clip clip{
        .scene = Scene::kNoise, .width = 64, .height = 48, .frames = 40, .repeats = repeats};
    EXPECT_THAT(encode(clip, clip.settings(GetParam())).key_frames(), ElementsAre(0)) << repeats;
  }
}

TEST_P(OwnStream, TilesDoNotShowAfterACutThatIsNoKeyFrame) {
  Clip clip = kSecondCut;
  clip.black_frames = 0;  // The sky then has only the ground to be predicted from.
  const EncodedClip encoded = encode(clip, clip.settings(GetParam(), 28));
  ASSERT_THAT(encoded.key_frames(), ::testing::Each(::testing::Lt(clip.sky_from)));
  const int depth = GetParam().depth;
  const std::vector<int> sky = samples_of(clip.frame(clip.frames - 1, depth), depth);
  const std::vector<int> samples = samples_of(encoded.reconstruction, depth);
  const auto last = std::span(samples).last(sky.size());
  const auto error_in_cells_from = [&](int row) {
    double sum = 0;
    for (int i = row * clip.width; i < (row + 16) * clip.width; ++i)
      sum += std::pow(last[i] - sky[i], 2);
    return std::sqrt(sum / (16 * clip.width));
  };
  // The first tiles end at row 256.
  EXPECT_LT(error_in_cells_from(240), 1.5 * error_in_cells_from(208));
}

TEST_P(OwnStream, CanBeDroppedWithGroupsInFlight) {
  const Clip clip{.width = 64, .height = 48, .frames = 90};
  EXPECT_THAT([&] { encode(clip, clip.settings(GetParam()), {.batch = 90, .most_pictures = 12}); },
              ::testing::ThrowsMessage<std::runtime_error>("no more"));
  EXPECT_EQ(cpu->budget(MemorySpace::kHost).used(), 0);
}

TEST_P(OwnStream, AHigherCrfIsSmallerAndWorse) {
  const Clip clip;
  std::size_t last_size = SIZE_MAX;
  double last_psnr = INFINITY;
  for (const int crf : {1, 12, 18, 24, 30, 40, 51}) {
    const EncodedClip encoded = encode(clip, clip.settings(GetParam(), crf));
    EXPECT_LT(encoded.stream.size(), std::exchange(last_size, encoded.stream.size())) << crf;
    const double quality = psnr(clip, encoded.reconstruction, GetParam().depth);
    EXPECT_LT(quality, std::exchange(last_psnr, quality)) << crf;
  }
}

/// The peer is x264 or x265, at the `crf` that framepipe gives it for 23.
class OwnStreamBesideItsPeer : public OwnStream {
 protected:
  void SetUp() override {
    if (ffmpeg({"-encoders"}).find(peer) == std::string::npos)
      GTEST_SKIP() << "FFmpeg lacks " << peer;
  }

  std::string peers_stream(const std::string& gop) const {
    const TempFolder folder;
    std::string frames;
    for (int i = 0; i < clip.frames; ++i) frames += clip.frame(i, GetParam().depth);
    write_file(folder / "a.yuv", frames);
    return ffmpeg({"-s",
                   "320x180",
                   "-r",
                   "30",
                   "-pix_fmt",
                   is_hevc ? "yuv420p10le" : "yuv420p",
                   "-i",
                   folder / "a.yuv",
                   "-c:v",
                   peer,
                   "-preset",
                   "veryfast",
                   "-crf",
                   is_hevc ? "24.84" : "23",
                   "-g",
                   gop,
                   "-threads",
                   "1",
                   "-x265-params",
                   "log-level=none:info=0",
                   "-f",
                   is_hevc ? "hevc" : "h264",
                   "-"});
  }

  double psnr_of(const std::string& stream) const {
    return psnr(clip, decode_strictly(stream, GetParam().standard), GetParam().depth);
  }

  const bool is_hevc = GetParam().standard == h26x::Standard::kHevc;
  const char* peer = is_hevc ? "libx265" : "libx264";
  Clip clip{.width = 320, .height = 180, .frames = 33};
};

TEST_P(OwnStreamBesideItsPeer, ACrfGivesItsQualityWithKeyFramesAlone) {
  clip.frames = 9;
  h26x::Settings settings = clip.settings(GetParam());
  settings.gop = 1;
  EXPECT_NEAR(psnr_of(encode(clip, settings).stream), psnr_of(peers_stream("1")), 1);
}

/// A fault in a search or a decision leaves the stream valid, and shows only in its size. H.264
/// must match x264, and HEVC must come within a fifth of x265.
TEST_P(OwnStreamBesideItsPeer, IsAsGoodAtAboutTheSameSize) {
  const std::string theirs = peers_stream("250");
  for (int crf = 20;; ++crf) {
    const EncodedClip ours = encode(clip, clip.settings(GetParam(), crf));
    if (ours.stream.size() > theirs.size() * (is_hevc ? 6 : 5) / 5) continue;
    EXPECT_GT(psnr_of(ours.stream), psnr_of(theirs)) << crf;
    break;
  }
}

TEST_P(OwnStream, MeetsABitrateOverTwentySeconds) {
  const auto share_of = [&](int bitrate, Clip clip) {
    clip.width = 96;
    clip.height = 64;
    clip.frames = 600;
    h26x::Settings settings = clip.settings(GetParam());
    settings.crf.reset();
    settings.bitrate = bitrate;
    return encode(clip, settings).stream.size() * 8 / 20.0 / bitrate;
  };
  EXPECT_NEAR(share_of(30'000, {}), 1, 0.1);
  EXPECT_NEAR(share_of(200'000, {.scene = Scene::kCuts}), 1, 0.1);
  EXPECT_NEAR(share_of(30'000, {.black_frames = 60}), 1, 0.1);
  EXPECT_NEAR(share_of(30'000, {.frozen_frames = 150}), 1, 0.1);
}

TEST_P(OwnStream, NoiseDoesNotSpendSecondsOfABitrateAtTheStart) {
  const Clip clip{Scene::kNoise, 96, 64, 9};
  h26x::Settings settings = clip.settings(GetParam());
  settings.crf.reset();
  settings.frame_rate = {5, 1};
  settings.bitrate = 100'000;
  const double allowed = 100'000 * (clip.frames / 5.0 + h26x::Settings::kBufferSeconds);
  EXPECT_LT(8.0 * encode(clip, settings).stream.size(), allowed);
}

TEST_P(OwnStream, ABitrateBesideACrfIsACeiling) {
  const Clip clip{Scene::kCuts, 96, 64, 300};
  h26x::Settings settings = clip.settings(GetParam(), 12);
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

INSTANTIATE_TEST_SUITE_P(Each, OwnStream, ::testing::Values(kH264, kHevc10),
                         ::testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Each, OwnStreamBesideItsPeer, ::testing::Values(kH264, kHevc10),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace framepipe::test
