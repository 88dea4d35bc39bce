// The GPU's JPEG decoder, whose kernels run on the CPU too. It must not show which decoder had a
// photo.

#include <fmt/core.h>

#include <array>
#include <random>

#include "core/cpu_device.h"
#include "core/gpu_device.h"
#include "tests/decode/harness.h"
#include "tests/support/gpu.h"

namespace framepipe::test {
namespace {

class GpuJpeg : public ClipTest {
 protected:
  std::string make_jpeg(const std::string& filters, const std::string& options) const {
    return read_file(make_clip("a.jpg", 1, fmt::format("-vf {} {}", filters, options)));
  }
};

class JpegKernels : public GpuJpeg, public testing::WithParamInterface<const char*> {
 protected:
  void SetUp() override {
    if (GetParam() == std::string_view("cpu")) return;
    FRAMEPIPE_NEED_GPU();
    device = open_cuda_device(find_gpu(0));
  }

  std::unique_ptr<Device> device = open_cpu_device(2);
};

// With slices FFmpeg writes restart markers, and at its best quality blocks that are full.
constexpr std::array kJpegCodings{"-pix_fmt yuvj420p -q:v 4",
                                  "-pix_fmt yuvj444p -huffman default -qmin 1 -q:v 1",
                                  "-pix_fmt yuvj422p -q:v 31 -threads 4 -slices 4"};

TEST_P(JpegKernels, GiveLibjpegsSamples) {
  // In a flat picture the codes repeat, so a thread that starts out of step may stay so.
  for (const char* picture : {"scale=1:1", "scale=17:9", "scale=333:187,noise=alls=20",
                              "scale=2:2,crop=1:1:exact=1,scale=1280:720"}) {
    for (const char* coding : kJpegCodings)
      EXPECT_TRUE(kernels_take(make_jpeg(picture, coding) + "trailer", *device))
          << picture << coding;
  }
}

TEST_P(JpegKernels, TakeNothingThatLibjpegFindsDamaged) {
  std::mt19937 random(1);
  for (const char* coding : kJpegCodings) {
    const std::string whole = make_jpeg("scale=97:67,noise=alls=30", coding);
    const std::size_t scan = whole.find("\xFF\xDA") + 14;
    int taken = 0;
    for (int trial = 0; trial < 200; ++trial) {
      std::string bytes = whole;
      const std::size_t at = scan + random() % (whole.size() - 4 - scan);
      const std::size_t lost = random() % 3;
      const std::size_t added = lost == 0 ? 1 : random() % 3;
      bytes.replace(at, lost, added, static_cast<char>(random()));
      SCOPED_TRACE(fmt::format("{}, changed at {}", coding, at));
      taken += kernels_take(bytes, *device) ? 1 : 0;
    }
    // Much damage leaves valid data, which no decoder can tell from a picture.
    EXPECT_GT(taken, 10);
    EXPECT_LT(taken, 190);
    EXPECT_FALSE(kernels_take(whole.substr(0, whole.size() - 2), *device));
  }
}

INSTANTIATE_TEST_SUITE_P(, JpegKernels, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return test.param; });

TEST_F(GpuJpeg, ASequenceReadsAsInSoftware) {
  FRAMEPIPE_NEED_GPU();
  const auto gpu = open_cuda_device(find_gpu(0));
  const auto pattern = make_clip("%d.jpg", 20, "-vf noise=alls=30:allf=t -q:v 3", "320x180");
  write_file(folder / "7.jpg", read_file(folder / "7.jpg").erase(3000, 2000));
  make_clip("9.jpg", 1, "", "64x48");
  const Reading expected = read_input(pattern);
  ASSERT_THAT(expected.damage.value_or(""), testing::HasSubstr("7.jpg"));

  const Reading reading = read_input({.path = pattern}, *gpu, {.threads = 4});
  EXPECT_EQ(reading.plan.name, "mjpeg (cuda)");
  EXPECT_EQ(reading.frames, expected.frames);
  EXPECT_EQ(reading.damage, expected.damage);
  EXPECT_LE(gpu->budget(MemorySpace::kDevice).peak(), reading.plan.device_bytes);

  EXPECT_FALSE(read_input({.path = folder / "7.jpg"}, *gpu, {}).plan.on_device);
  EXPECT_FALSE(read_input({.path = pattern}, *gpu, {.device_bytes = 1 << 10}).plan.on_device);
  const auto full = open_cuda_device(find_gpu(0), 64 << 20);
  full->budget(MemorySpace::kDevice).reserve(64 << 20);
  EXPECT_EQ(read_input({.path = pattern}, *full, {}).frames, expected.frames);
  const decode::DecodeOptions in_software{.decoder = decode::DecoderChoice::kSoftware};
  EXPECT_FALSE(read_input({.path = pattern}, *gpu, in_software).plan.on_device);
}

}  // namespace
}  // namespace framepipe::test
