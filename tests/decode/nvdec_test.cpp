#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <set>

#include "core/cpu_device.h"
#include "core/gpu_device.h"
#include "decode/codec/nvdec.h"
#include "decode/strategy.h"
#include "framepipe/error.h"
#include "tests/decode/harness.h"
#include "tests/support/gpu.h"

namespace framepipe::test {
namespace {

using namespace decode;

using testing::HasSubstr;

constexpr std::size_t kGibibyte = std::size_t{1} << 30;
constexpr const char* kSizeForNvdec = "320x180";

constexpr std::array kProgressiveSamples{"drone/gopro_karma.mp4",
                                         "cameras/iphone14pro_hlg_dovi_rot.mov",
                                         "cameras/android14_hlg10.mp4",
                                         "cameras/android_data_first_fullrange_rot.mp4",
                                         "cameras/flir_thermal_vfr.mp4",
                                         "awkward/dji_like.mp4",
                                         "awkward/thumb.mp4",
                                         "awkward/subs.mp4",
                                         "awkward/gps.mp4",
                                         "awkward/pcm.mov",
                                         "awkward/vfr.mp4",
                                         "awkward/editlist.mp4",
                                         "awkward/open_gop.mp4",
                                         "awkward/one_frame.mp4",
                                         "awkward/dup_pts.mkv",
                                         "awkward/fullrange10.mp4"};

class ForcedSessions {
 public:
  explicit ForcedSessions(int count) { setenv(kName, std::to_string(count).c_str(), 1); }
  ~ForcedSessions() { unsetenv(kName); }

 private:
  static constexpr const char* kName = "FRAMEPIPE_NVDEC_SESSIONS";
};

Reading read_on_gpu(const InputOptions& input, DecoderChoice decoder, int sessions) {
  const ForcedSessions forced(sessions);
  return read_input(input, *open_cuda_device(find_gpu(0)), {.decoder = decoder});
}

void expect_same_as_software(const InputOptions& input,
                             const std::vector<int>& session_counts = {1, 3, 7}) {
  const Reading software = read_input(input, *open_cpu_device(1), {.threads = available_cores()});
  for (const int sessions : session_counts) {
    SCOPED_TRACE(input.path + ", sessions: " + std::to_string(sessions));
    const Reading hardware = read_on_gpu(input, DecoderChoice::kNvdec, sessions);
    EXPECT_THAT(hardware.plan.name, HasSubstr("nvdec, " + std::to_string(sessions)));
    EXPECT_EQ(hardware.frames, software.frames);
    EXPECT_EQ(hardware.damage, std::nullopt);
  }
}

class NvdecClip : public ClipTest, public testing::WithParamInterface<ClipKind> {};

TEST_P(NvdecClip, IsTheSameAsInSoftware) {
  FRAMEPIPE_NEED_GPU();
  const auto path = make_clip(GetParam().name, 120, GetParam().options, kSizeForNvdec);
  // Opening a session is slow, so the other counts are left to the tests below.
  expect_same_as_software({.path = path}, {3});
  expect_same_as_software({.path = path, .trim = {.start_seconds = 2.4, .frames = 30}}, {1});
}

INSTANTIATE_TEST_SUITE_P(Nvdec, NvdecClip, testing::ValuesIn(tricky_clips()), name_of_clip);

using Nvdec = ClipTest;

TEST_F(Nvdec, JoinedCapturesAreTheSameAsInSoftware) {
  FRAMEPIPE_NEED_GPU();
  for (const std::string codec : {"libx264 -x264-params ", "libx265 -x265-params "}) {
    for (const char* gop : {"open-gop=0", "open-gop=1"}) {
      const auto path = make_clip("a.ts", 80,
                                  R"(-bsf:v noise=drop=lt(n\,3) -preset veryfast -c:v )" + codec +
                                      "keyint=14:scenecut=0:b-adapt=0:" + gop,
                                  kSizeForNvdec);
      const std::string capture = read_file(path);
      write_file(path, capture + capture);
      expect_same_as_software({.path = path}, {1, 3});
      expect_same_as_software({.path = path, .trim = {.start_seconds = 2}}, {1, 3});
    }
  }
}

TEST_F(Nvdec, SampleFootageIsTheSameAsInSoftware) {
  FRAMEPIPE_NEED_GPU();
  if (!sample_media("awkward")) GTEST_SKIP() << "no sample footage";
  for (const char* name : kProgressiveSamples)
    expect_same_as_software({.path = *sample_media(name)});
}

TEST_F(Nvdec, OwnClipsAreTheSameAsInSoftware) {
  FRAMEPIPE_NEED_GPU();
  const char* clips = std::getenv("FRAMEPIPE_CLIPS");
  if (clips == nullptr) GTEST_SKIP() << "FRAMEPIPE_CLIPS names no folder of clips";
  for (const auto& entry : std::filesystem::directory_iterator(clips))
    if (entry.path().extension() == ".mp4") expect_same_as_software({.path = entry.path()});
}

TEST_F(Nvdec, TakesNoMoreMemoryThanPlanned) {
  FRAMEPIPE_NEED_GPU();
  for (const std::string codec : {"libx264", "libx265 -pix_fmt yuv420p10le"}) {
    const auto path = make_clip(codec.substr(0, 7) + ".mp4", 48,
                                "-preset ultrafast -g 8 -c:v " + codec, "3840x2160");
    const ForcedSessions forced(3);
    const auto gpu = open_cuda_device(find_gpu(0));
    const std::size_t free_before = gpu->available_bytes(MemorySpace::kDevice);
    const auto input = open_input({.path = path});
    const auto source = input->decode(*gpu, {.decoder = DecoderChoice::kNvdec}, {});
    std::size_t least_free = free_before;
    while (source->next())
      least_free = std::min(least_free, gpu->available_bytes(MemorySpace::kDevice));
    std::cout << codec << ": the driver counts " << describe_bytes(free_before - least_free)
              << ", the budget " << describe_bytes(gpu->budget(MemorySpace::kDevice).peak())
              << '\n';
    EXPECT_LE(free_before - least_free, gpu->budget(MemorySpace::kDevice).peak());
    EXPECT_LE(gpu->budget(MemorySpace::kDevice).peak(), source->plan().device_bytes);
  }
}

TEST_F(Nvdec, LeavesWhatItCannotDecodeToSoftware) {
  FRAMEPIPE_NEED_GPU();
  const auto path = make_clip("422.mp4", 5, "-c:v libx264 -pix_fmt yuv422p10le", kSizeForNvdec);
  const Reading reading = read_on_gpu({.path = path}, DecoderChoice::kAuto, 1);
  EXPECT_EQ(reading.frames, read_input(path).frames);
  EXPECT_THAT(reading.log, HasSubstr("in software, as it is yuv422p10"));
  EXPECT_THROW(read_on_gpu({.path = path}, DecoderChoice::kNvdec, 1), Error);
}

TEST_F(Nvdec, HandsOverToSoftwareWhenTheSizeChanges) {
  FRAMEPIPE_NEED_GPU();
  const std::string options = "-c:v libx264 -g 10";
  write_file(folder / "both.ts", read_file(make_clip("a.ts", 30, options, kSizeForNvdec)) +
                                     read_file(make_clip("b.ts", 30, options, "640x360")));
  const InputOptions input{.path = folder / "both.ts"};
  const Reading reading = read_on_gpu(input, DecoderChoice::kAuto, 3);
  EXPECT_THAT(reading.plan.name, HasSubstr("nvdec"));
  EXPECT_EQ(reading.frames, read_input(input.path).frames);
  EXPECT_THAT(reading.log, HasSubstr("goes on in software"));
  EXPECT_THROW(read_on_gpu(input, DecoderChoice::kNvdec, 3), Error);
}

// The rest needs no GPU.

TEST_F(Nvdec, IsRefusedOnTheCpu) {
  const auto input = open_input({.path = make_clip("a.mp4", 1, "")});
  EXPECT_THROW(input->decode(*open_cpu_device(1), {.decoder = DecoderChoice::kNvdec}, {}), Error);
}

TEST_F(Nvdec, ObstaclesAreNamed) {
  if (decode::find_nvdec_decoder(AV_CODEC_ID_H264) == nullptr) GTEST_SKIP() << "FFmpeg lacks NVDEC";
  decode::OpenedInput input({.path = make_clip("a.mp4", 2, "-c:v libx264 -bf 0 -refs 3")});
  EXPECT_EQ(decode::stream_obstacle(input.video), "");
  EXPECT_EQ(input.video.nvdec_references, 3);

  const decode::NvdecAbility card{7, 48, 16, 4096, 4096, 65536};
  EXPECT_EQ(decode::card_obstacle(input.video, card), "");
  EXPECT_THAT(decode::card_obstacle(input.video, {}), HasSubstr("no decoder for 8-bit h264"));
  input.video.format.width = 5312;
  EXPECT_THAT(decode::card_obstacle(input.video, card), HasSubstr("too wide"));
  input.video.format.chroma_shift_y = 0;
  EXPECT_THAT(decode::stream_obstacle(input.video), HasSubstr("not 4:2:0"));
}

TEST_F(Nvdec, IsOfferedEveryProgressiveSample) {
  if (decode::find_nvdec_decoder(AV_CODEC_ID_H264) == nullptr) GTEST_SKIP() << "FFmpeg lacks NVDEC";
  if (!sample_media("awkward")) GTEST_SKIP() << "no sample footage";
  for (const char* name : kProgressiveSamples) {
    const decode::OpenedInput input({.path = *sample_media(name)});
    EXPECT_EQ(decode::stream_obstacle(input.video), "") << name;
    EXPECT_NE(decode::trusted_cuts(input.video), decode::Cuts::kNone) << name;
  }
}

TEST_F(Nvdec, SoundDoesNotCountAsWorkForTheDecoder) {
  const auto frame_bits = [&](const std::string& name, const std::string& sound) {
    const auto path = make_clip(name, 90, sound + " -c:v libx264 -threads 1");
    return decode::workload_of(decode::OpenedInput({.path = path})).frame_bits;
  };
  for (const std::string extension : {".mkv", ".mov"}) {
    const double silent = frame_bits("silent" + extension, "");
    EXPECT_NEAR(frame_bits("loud" + extension, "-f lavfi -i sine=duration=3 -c:a pcm_s16le"),
                silent, silent / 4);
  }
}

TEST(NvdecPlan, SessionsFollowTheCardTheClipAndTheMemory) {
  const decode::Workload flight{3600, 3840 * 2160, 100e6 / 30, 30};
  EXPECT_EQ(decode::useful_sessions(flight, 7), 14);
  EXPECT_EQ(decode::useful_sessions(flight, 1), 2);
  EXPECT_EQ(decode::useful_sessions({3600, 3840 * 2160, 1e6, 3600}, 7), 1);
  EXPECT_EQ(decode::useful_sessions({100, 3840 * 2160, 1e6, 30}, 7), 2);
  EXPECT_EQ(decode::sessions_to_borrow({100, 3840 * 2160, 1e6, 30}, 7), 4);
  EXPECT_EQ(decode::sessions_to_borrow({300, 3840 * 2160, 1e6, 30}, 7), 7);
  EXPECT_EQ(decode::sessions_to_borrow(flight, 7), 14);

  const decode::VideoTraits video{
      .format = {.width = 3840, .height = 2160, .chroma_shift_x = 1, .chroma_shift_y = 1},
      .nvdec_references = 2};
  const auto fit = [&](std::size_t bytes) { return decode::fit_sessions(video, 30, 14, 8, bytes); };
  EXPECT_EQ(fit(40 * kGibibyte).sessions, 14);
  EXPECT_EQ(fit(40 * kGibibyte).waiting_frames, 13 * 30);
  EXPECT_GE(fit(kGibibyte).sessions, 2);
  EXPECT_LE(fit(kGibibyte).device_bytes, kGibibyte);
  EXPECT_EQ(fit(kGibibyte / 8).sessions, 0);
}

TEST(NvdecPlan, PlannedFramesComeFromOneAllocation) {
  const auto device = open_cpu_device(1);
  std::vector<std::size_t> requests;
  const auto allocate = [&](std::size_t bytes) {
    return device->allocate(MemorySpace::kHost, requests.emplace_back(bytes));
  };
  BufferPool pool(decode::slab_allocator(allocate, 128, 3));
  std::set<Buffer> held;
  for (const std::size_t bytes : {128, 128, 256, 128, 128}) held.insert(pool.acquire(bytes));
  EXPECT_EQ(held.size(), 5);
  EXPECT_THAT(requests, testing::ElementsAre(3 * 128, 256, 128));
}

TEST(NvdecPlan, SlabsHaveOneSizeHoweverManyFramesArePlanned) {
  constexpr std::size_t kFrame = decode::kMostSlabBytes / 2;
  std::vector<std::size_t> requests;
  const auto device = open_cpu_device(1);  // its pages are never touched
  const auto allocate = [&](std::size_t bytes) {
    return device->allocate(MemorySpace::kHost, requests.emplace_back(bytes));
  };
  BufferPool pool(decode::slab_allocator(allocate, kFrame, 5));
  std::set<Buffer> held{pool.acquire(kFrame)};
  EXPECT_THAT(requests, testing::ElementsAre(2 * kFrame, 2 * kFrame, kFrame));
  for (int frame = 1; frame < 5; ++frame) held.insert(pool.acquire(kFrame));
  EXPECT_EQ(held.size(), 5);
  EXPECT_EQ(requests.size(), 3);
}

TEST(NvdecPlan, TinyFramesStayInSoftwareHoweverMany) {
  const decode::Workload work{
      .frames = 1e6, .frame_pixels = 48 * 48, .frame_bits = 4000, .gop = 250};
  EXPECT_FALSE(decode::nvdec_is_faster(work, 1, 1));
}

TEST(NvdecPlan, OneEngineBeatsSixteenCoresOnADronesStream) {
  EXPECT_TRUE(decode::nvdec_is_faster({3600, 3840 * 2160, 100e6 / 30, 30}, 1, 16));
}

TEST(NvdecPlan, OneFrameGoesToNvdecIfACoreWouldTakeLongOverIt) {
  EXPECT_TRUE(decode::nvdec_is_faster({1, 3840 * 2160, 100e6 / 30, 30}, 1, 2));
  EXPECT_FALSE(decode::nvdec_is_faster({1, 1920 * 1080, 10e6 / 30, 30}, 1, 2));
}

TEST_F(Nvdec, SoftwareTakesNoMoreThreadsThanItHasFramesToDecode) {
  const auto path = make_clip("a.mp4", 30, "");
  const auto decoder_for = [&](const Trim& trim) {
    return read_input({.path = path, .trim = trim}, *open_cpu_device(1), {.threads = 8}).plan.name;
  };
  EXPECT_THAT(decoder_for({.frames = 1}), HasSubstr("2 threads"));
  EXPECT_THAT(decoder_for({.frames = 20}), HasSubstr("8 threads"));
  EXPECT_THAT(decoder_for({.start_seconds = 0.5, .frames = 1}), HasSubstr("8 threads"));
}

TEST(NvdecPlan, ShortClipsStayInSoftware) {
  EXPECT_FALSE(decode::nvdec_is_faster({10, 1920 * 1080, 25e6 / 30, 30}, 1, 16));
  EXPECT_TRUE(decode::nvdec_is_faster({10, 1920 * 1080, 25e6 / 30, 30}, 1, 2));
  EXPECT_TRUE(decode::nvdec_is_faster({300, 1920 * 1080, 25e6 / 30, 30}, 2, 16));
  EXPECT_TRUE(decode::nvdec_is_faster({3600, 3840 * 2160, 100e6 / 30, 30}, 7, 16));
}

}  // namespace
}  // namespace framepipe::test
