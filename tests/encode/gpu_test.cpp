#include "tests/support/gpu.h"

#include "core/bytes.h"
#include "core/gpu_device.h"
#include "core/setup_cache.h"
#include "encode/codec/choice.h"
#include "encode/codec/gpu_encoders.h"
#include "framepipe/error.h"
#include "media/pixel_format.h"
#include "tests/encode/sink_fixture.h"

extern "C" {
#include <libavutil/hwcontext.h>
}

namespace framepipe::test {
namespace {

using ::testing::HasSubstr;

class GpuSink : public SinkTest {
 protected:
  void SetUp() override {
    FRAMEPIPE_NEED_GPU();
    device = open_cuda_device(find_gpu(0));
    threads = 4;
  }
};

class Nvjpeg : public GpuSink {
 protected:
  void SetUp() override {
    if (!encode::kWithNvjpeg) GTEST_SKIP() << "built without nvJPEG";
    GpuSink::SetUp();
  }
};

using Nvenc = GpuSink;

TEST_F(Nvjpeg, EncodesVideoFromDeviceMemory) {
  for (const char* name : {"yuv420p", "yuv422p", "yuv444p"}) {
    for (const auto& [width, height] : {std::pair(640, 360), {321, 181}, {7, 5}}) {
      SCOPED_TRACE(std::string(name) + " " + std::to_string(width));
      recording.format = picture_format(name, width, height);
      recording.format.color = {.matrix = ColorTags::kBt601, .full_range = true};
      const auto sink = make("a.mov", {.codec = "mjpeg"});
      ASSERT_EQ(sink->encoder_name(), "nvjpeg") << log.text;
      EXPECT_EQ(sink->space(), MemorySpace::kDevice);
      sink->open();
      feed(*sink, 11);
      finish(*sink);
      EXPECT_LT(mean_error(decode_raw(folder / "a.mov", std::string(name).insert(3, "j")),
                           raw_pattern(recording.format, 11)),
                1.5);
    }
  }
}

TEST_F(Nvjpeg, AgreesWithFfmpegOnColourAndQuality) {
  recording.format = picture_format("yuv420p", 640, 360);
  ASSERT_EQ(make("{}.jpg")->encoder_name(), "nvjpeg") << log.text;
  write("{}.jpg", {.quality = 75}, 1);
  const auto software = write("photo.jpg", {.quality = 75}, 1);
  EXPECT_LT(mean_error(decode_raw(folder / "0.jpg", "rgb24"), decode_raw(software, "rgb24")), 1.5);
  const auto luma_steps = [](const std::string& file) {
    return file.substr(file.find("\xff\xdb") + 6, 63);
  };
  EXPECT_EQ(luma_steps(read_file(folder / "0.jpg")), luma_steps(read_file(software)));
}

TEST_F(Nvjpeg, ItsMemoryIsCountedAndSteady) {
  recording.format = picture_format("yuv420p", 1920, 1080);
  auto sink = make("a.mov", {.codec = "mjpeg"});
  const MemoryBudget& budget = device->budget(MemorySpace::kDevice);
  const std::size_t planned = budget.used() + sink->memory_demand().most.device;
  EXPECT_GT(budget.used(), 0);

  sink->open();
  feed(*sink, 8);
  EXPECT_LE(budget.used(), planned + planned / 10);
  sink.reset();
  EXPECT_EQ(budget.used(), 0);
}

TEST_F(Nvjpeg, AddsNoSessionWithoutAGrant) {
  recording.format = picture_format("yuv420p", 1920, 1080);
  const auto sink = make("a.mov", {.codec = "nvjpeg"});
  const std::size_t one_session = device->budget(MemorySpace::kDevice).used();
  sink->grant_memory(sink->memory_demand().least);
  sink->open();
  EXPECT_EQ(device->budget(MemorySpace::kDevice).used(), one_session);
}

TEST_F(Nvjpeg, GivesWayToFfmpegWhenMemoryIsShort) {
  device = open_cuda_device(find_gpu(0), 1 << 20);
  recording.format = picture_format("yuv420p", 1920, 1080);
  EXPECT_EQ(make("a.mov", {.codec = "mjpeg"})->encoder_name(), "mjpeg");
}

TEST_F(Nvjpeg, KeepsItsSessionFromPhotoToPhoto) {
  SetupCache cache(1000);
  Device& gpu = *device;
  const auto encode_photo = [&](const FrameFormat& format, int quality, SetupCache* kept) {
    const encode::EncoderRequest request{
        .settings = {.quality = quality}, .format = format, .cache = kept};
    const auto encoder = encode::EncoderChoice("nvjpeg").open(request, gpu).encoder;
    const MemoryAmount inherited = encoder->memory_demand().least;
    encoder->start(inherited);
    std::string jpeg;
    encoder->encode(encode::make_trial_batch(format, gpu),
                    [&](av::Packet packet) { jpeg = as_text(av::bytes_of(*packet)); });
    return std::pair(jpeg, inherited.device);
  };
  EXPECT_EQ(encode_photo(picture_format("yuv420p", 1280, 720), 90, &cache).second, 0);
  const std::size_t session = gpu.budget(MemorySpace::kDevice).used();
  const FrameFormat small = picture_format("yuv422p", 640, 480);
  const std::string expected = encode_photo(small, 50, nullptr).first;
  EXPECT_EQ(encode_photo(small, 50, &cache), std::pair(expected, session));
  EXPECT_EQ(gpu.budget(MemorySpace::kDevice).used(), session);

  // One that is too small makes way for a new one.
  const FrameFormat large = picture_format("yuv420p", 1920, 1080);
  EXPECT_EQ(encode_photo(large, 90, &cache).second, 0);
  const std::size_t inherited = encode_photo(large, 90, &cache).second;
  EXPECT_EQ(inherited, gpu.budget(MemorySpace::kDevice).used());
}

TEST_F(Nvenc, RunsOrGivesWayToSoftware) {
  GpuTraits gpu = find_gpu(0);
  gpu.compute_capability = 89;  // of a card that has NVENC, so that the trial runs on any
  device = open_cuda_device(gpu);
  recording.format = picture_format("yuv420p", 320, 240);
  const auto sink = make("a.mp4");
  const bool is_nvenc = sink->encoder_name() == "h264_nvenc";
  EXPECT_EQ(sink->space(),
            sink->encoder_name() == "libx264" ? MemorySpace::kHost : MemorySpace::kDevice);
  sink->open();
  feed(*sink, 13);
  finish(*sink);
  EXPECT_LT(mean_error(decode_raw(folder / "a.mp4", "yuv420p"), raw_pattern(recording.format, 13)),
            2.5);
  if (is_nvenc) return;
  EXPECT_THAT(log.text, HasSubstr(": could not open h264_nvenc"));
  EXPECT_THROW(make("b.mp4", {.codec = "h264_nvenc"}), Error);
}

#if FRAMEPIPE_WITH_CUDA
TEST_F(Nvenc, SurfacesGetTheFrameAsNvencReadsIt) {
  for (const char* name : {"yuv420p", "yuv420p10"}) {
    FrameFormat format = picture_format(name, 322, 182);
    format.layout = Layout::kSemiPlanar;
    BufferPool pool = device->make_pool(MemorySpace::kHost);  // pinned, so the GPU can read it
    const Batch batch =
        allocate_batch(format, std::vector<FrameInfo>(2), MemorySpace::kHost, pool, 2);
    const Plane& chroma = batch.planes[1];
    chroma.row<std::uint8_t>(1, chroma.height - 1)[chroma.row_bytes() - 1] = 77;

    const auto surfaces = encode::make_device_feed(format, static_cast<CudaDevice&>(*device));
    const av::Frame surface = surfaces->load(batch, 1);
    EXPECT_EQ(surface->data[1], surface->data[0] + surface->linesize[0] * format.height);
    const av::Frame copy = av::make_frame();
    ASSERT_EQ(av_hwframe_transfer_data(copy.get(), surface.get(), 0), 0);
    EXPECT_EQ(copy->format, av::to_pixel_format(format));
    EXPECT_EQ(copy->data[1][(chroma.height - 1) * copy->linesize[1] + chroma.row_bytes() - 1], 77);
  }
}
#endif

}  // namespace
}  // namespace framepipe::test
