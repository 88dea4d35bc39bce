// NVENC through FFmpeg, on a fake driver.

#include <dlfcn.h>
#include <gmock/gmock.h>

#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "core/cpu_device.h"
#include "encode/codec/choice.h"
#include "encode/negotiation.h"
#include "encode/sinks/file_sink.h"
#include "framepipe/error.h"
#include "media/call_scope.h"
#include "tests/nvenc_driver/card.h"
#include "tests/support/log_capture.h"

namespace framepipe::test {
namespace {

using testing::HasSubstr;

/// FFmpeg asks for the libraries by name, and gets these, since they are already loaded.
FakeCard& load_fake_driver() {
  dlopen(FAKE_CUDA, RTLD_NOW);
  return *static_cast<FakeCard*>(dlsym(dlopen(FAKE_NVENC, RTLD_NOW), "fake_card"));
}

bool is_same(const GUID& left, const GUID& right) {
  return std::memcmp(&left, &right, sizeof(GUID)) == 0;
}

FrameFormat frames_of(const char* samples, int width = 3840, int height = 2160) {
  return encode::with_named_samples({.width = width, .height = height}, samples);
}

class FakeNvenc : public testing::Test {
 protected:
  void SetUp() override {
    if (avcodec_find_encoder_by_name("h264_nvenc") == nullptr) GTEST_SKIP() << "FFmpeg lacks NVENC";
    card = {};
  }

  std::unique_ptr<encode::Sink> open(const encode::EncodeSettings& settings,
                                     const FrameFormat& format = frames_of("yuv420p"),
                                     Rational rate = {30, 1}) {
    recording = {.format = format, .time_base = {rate.den, rate.num}, .frame_rate = rate};
    return encode::make_video_sink({.path = "a.mp4",
                                    .settings = settings,
                                    .format = format,
                                    .recording = recording,
                                    .device = *device},
                                   table);
  }

  const NV_ENC_RC_PARAMS& rate_control() const { return card.config.rcParams; }
  const NV_ENC_CONFIG_HEVC& hevc() const { return card.config.encodeCodecConfig.hevcConfig; }

  const av::CallScope scope;
  FakeCard& card = load_fake_driver();
  std::unique_ptr<Device> device = open_cpu_device(1);
  std::vector<encode::EncoderBackend> table{encode::encoder_backends().begin(),
                                            encode::encoder_backends().end()};
  media::Recording recording;
  LogCapture log;
};

TEST_F(FakeNvenc, H264IsHighProfileAtTheCrf) {
  open({.codec = "h264_nvenc", .crf = 21.5, .gop = 60}, frames_of("yuv420p"), {30000, 1001});
  EXPECT_TRUE(is_same(card.config.profileGUID, NV_ENC_H264_PROFILE_HIGH_GUID));
  EXPECT_TRUE(is_same(card.parameters.presetGUID, NV_ENC_PRESET_P3_GUID));
  EXPECT_EQ(rate_control().rateControlMode, NV_ENC_PARAMS_RC_VBR);
  EXPECT_EQ(rate_control().targetQuality + rate_control().targetQualityLSB / 256.0, 21.5);
  EXPECT_EQ(card.config.gopLength, 60);
  EXPECT_EQ(card.parameters.frameRateNum, 30000);
  EXPECT_EQ(card.parameters.frameRateDen, 1001);

  open({.codec = "h264_nvenc"}, frames_of("yuv444p"));
  EXPECT_TRUE(is_same(card.config.profileGUID, NV_ENC_H264_PROFILE_HIGH_444_GUID));
}

TEST_F(FakeNvenc, H264HasACeilingThatFollowsThePixelRate) {
  const auto ceiling = [&](int width, int height) {
    open({.codec = "h264_nvenc"}, frames_of("yuv420p", width, height));
    EXPECT_EQ(rate_control().averageBitRate, 0);
    return rate_control().maxBitRate / 1e6;
  };
  EXPECT_EQ(ceiling(320, 240), 40);
  EXPECT_NEAR(ceiling(1920, 1080), 75, 1);
  EXPECT_EQ(ceiling(3840, 2160), 240);
}

TEST_F(FakeNvenc, HevcHasTheLevelAndTierThatItsCeilingNeeds) {
  const auto limits = [&](int width, int height, int rate) {
    open({.codec = "hevc_nvenc"}, frames_of("yuv420p10", width, height), {rate, 1});
    return std::vector{hevc().level, hevc().tier, rate_control().maxBitRate};
  };
  using testing::ElementsAre;
  constexpr int kHigh = NV_ENC_TIER_HEVC_HIGH;
  EXPECT_THAT(limits(320, 240, 30), ElementsAre(NV_ENC_LEVEL_HEVC_4, kHigh, 30'000'000));
  EXPECT_THAT(limits(1920, 1080, 30), ElementsAre(NV_ENC_LEVEL_HEVC_41, kHigh, 50'000'000));
  EXPECT_THAT(limits(3840, 2160, 30), ElementsAre(NV_ENC_LEVEL_HEVC_51, kHigh, 160'000'000));
  EXPECT_THAT(limits(3840, 2160, 60), ElementsAre(NV_ENC_LEVEL_HEVC_52, kHigh, 240'000'000));
  EXPECT_THAT(limits(5472, 3078, 30), ElementsAre(NV_ENC_LEVEL_HEVC_6, kHigh, 240'000'000));
}

TEST_F(FakeNvenc, TheUsersOwnRateOrLevelStands) {
  open({.codec = "hevc_nvenc", .crf = 18, .bitrate = 20'000'000});
  EXPECT_EQ(rate_control().maxBitRate, 20'000'000);
  EXPECT_EQ(hevc().level, NV_ENC_LEVEL_HEVC_5);
  EXPECT_EQ(hevc().tier, NV_ENC_TIER_HEVC_MAIN);

  open({.codec = "hevc_nvenc", .bitrate = 120'000'000});
  EXPECT_EQ(rate_control().averageBitRate, 120'000'000);
  EXPECT_EQ(rate_control().targetQuality, 0);
  EXPECT_EQ(hevc().level, NV_ENC_LEVEL_HEVC_51);
  EXPECT_EQ(hevc().tier, NV_ENC_TIER_HEVC_HIGH);

  open({.codec = "hevc_nvenc", .options = {{"tier", "high"}}});
  EXPECT_EQ(hevc().level, NV_ENC_LEVEL_HEVC_51);
  open({.codec = "hevc_nvenc", .options = {{"maxrate", "200M"}}});
  EXPECT_EQ(hevc().level, NV_ENC_LEVEL_AUTOSELECT);
  open({.codec = "hevc_nvenc", .options = {{"level", "5"}}});
  EXPECT_EQ(hevc().level, NV_ENC_LEVEL_HEVC_5);
  EXPECT_EQ(rate_control().maxBitRate, 0);
}

TEST_F(FakeNvenc, AtLowLatencyNoFrameWaitsForAnother) {
  for (const char* codec : {"h264_nvenc", "hevc_nvenc"}) {
    const FrameFormat format = frames_of("yuv420p");
    recording = {.format = format, .time_base = {1, 30}, .frame_rate = {30, 1}};
    encode::make_video_sink({.path = "a.ts",
                             .settings = {.codec = codec, .bitrate = 8'000'000},
                             .format = format,
                             .recording = recording,
                             .device = *device,
                             .low_latency = true},
                            table);
    EXPECT_EQ(card.parameters.tuningInfo, NV_ENC_TUNING_INFO_LOW_LATENCY);
    EXPECT_EQ(card.config.frameIntervalP, 1);
    EXPECT_EQ(+rate_control().zeroReorderDelay, 1);
    EXPECT_EQ(rate_control().maxBitRate, 8'000'000);
  }
}

TEST_F(FakeNvenc, TwelveBitsAreReducedWithAWarning) {
  EXPECT_EQ(open({.codec = "hevc_nvenc"}, frames_of("yuv420p10"))->format().depth, 10);
  EXPECT_EQ(log.text, "");
  EXPECT_EQ(open({.codec = "hevc_nvenc"}, frames_of("yuv420p12"))->format().depth, 10);
  EXPECT_EQ(card.buffer_format, NV_ENC_BUFFER_FORMAT_YUV420_10BIT);
  EXPECT_THAT(log.text, HasSubstr("hevc_nvenc cannot hold 12 bits; the depth is reduced to 10"));
  open({.codec = "hevc_nvenc"}, frames_of("yuv444p16"));
  EXPECT_EQ(card.buffer_format, NV_ENC_BUFFER_FORMAT_YUV444_10BIT);
  EXPECT_THAT(log.text, HasSubstr("hevc_nvenc cannot hold 16 bits; the depth is reduced to 10"));
}

#if NVENCAPI_MAJOR_VERSION >= 12
TEST_F(FakeNvenc, Av1HasItsOwnScaleAndLevels) {
  if (avcodec_find_encoder_by_name("av1_nvenc") == nullptr) GTEST_SKIP() << "FFmpeg lacks it";
  open({.codec = "av1_nvenc"});
  EXPECT_EQ(rate_control().targetQuality, 23);
  EXPECT_EQ(rate_control().maxBitRate, 160'000'000);
  EXPECT_EQ(card.config.encodeCodecConfig.av1Config.level, NV_ENC_LEVEL_AV1_51);
  EXPECT_EQ(card.config.encodeCodecConfig.av1Config.tier, NV_ENC_TIER_AV1_1);
}
#endif

TEST_F(FakeNvenc, BFramesKeepEveryTime) {
  constexpr int kFrames = 22;
  constexpr int kBFrames = 3;
  for (const Rational rate : {Rational{30, 1}, {30000, 1001}, {60000, 1001}, {25, 2}, {1, 5}}) {
    SCOPED_TRACE(rate.value());
    const FrameFormat format = frames_of("yuv420p", 320, 240);
    const auto encoder = encode::EncoderChoice("h264_nvenc")
                             .open({.format = format, .frame_rate = rate}, *device)
                             .encoder;
    std::vector<FrameInfo> frames(kFrames);
    for (int i = 0; i < kFrames; ++i) frames[i] = {.pts = i * rate.den, .duration = rate.den};
    BufferPool pool = device->make_pool(MemorySpace::kHost);
    std::vector<std::int64_t> shown;
    const av::PacketConsumer check = [&](av::Packet packet) {
      EXPECT_EQ(packet->dts, (std::ssize(shown) - kBFrames) * rate.den);
      EXPECT_EQ(packet->duration, rate.den);
      shown.push_back(packet->pts / rate.den);
    };
    encoder->encode(allocate_batch(format, frames, MemorySpace::kHost, pool, kFrames), check);
    encoder->flush(check);
    EXPECT_THAT(shown, testing::ElementsAre(0, 4, 1, 2, 3, 8, 5, 6, 7, 12, 9, 10, 11, 16, 13, 14,
                                            15, 20, 17, 18, 19, 21));
  }
}

TEST_F(FakeNvenc, WithNoSessionLeftAFamilyGivesWayAndANamedEncoderFails) {
  // It would stand in only on the CUDA back end.
  table.front().stand_in_obstacle = [](const auto&... /*arguments*/) { return encode::Obstacle(); };
  card.free_sessions = 1;
  auto first = open({.codec = "h264"});
  EXPECT_EQ(first->encoder_name(), "h264_nvenc");
  for (const NVENCSTATUS refusal : {NV_ENC_ERR_OUT_OF_MEMORY, NV_ENC_ERR_INCOMPATIBLE_CLIENT_KEY}) {
    card.refusal = refusal;
    const auto second = open({.codec = "h264"}, frames_of("yuv420p", 320, 240));
    EXPECT_EQ(second->encoder_name(), "libx264");
    EXPECT_THAT(second->skipped_encoders().at(0).reason, HasSubstr("the card has no session"));
    EXPECT_THAT([&] { open({.codec = "h264_nvenc"}); },
                testing::ThrowsMessage<Error>(HasSubstr("the card has no session")));
  }
  first.reset();
  EXPECT_EQ(open({.codec = "h264"})->encoder_name(), "h264_nvenc");
}

}  // namespace
}  // namespace framepipe::test
