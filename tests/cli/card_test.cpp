// Many videos in one run, which hands its memory and decoders from each to the next.

#include <fmt/core.h>

#include "tests/cli/program.h"
#include "tests/support/files.h"

namespace framepipe::test {
namespace {

using Card = ProgramOnBackend;

TEST_P(Card, EachClipComesOutAsItDoesAlone) {
  std::filesystem::create_directory(folder / "card");
  const auto make = [&](const char* name, int frames, const char* filter, const Command& more) {
    make_clip(fmt::format("card/{}.mp4", name), frames,
              Command{"-g", "10", "-movflags", "faststart", "-vf", filter} + more);
  };
  const Command hevc{"-c:v", "libx265", "-x265-params", "log-level=error"};
  make("a", 40, "scale=320:180", {});
  make("b", 25, "scale=320:180,negate", {});
  make("c_cut", 40, "scale=320:180,vflip", {});
  std::filesystem::resize_file(folder / "card/c_cut.mp4",
                               std::filesystem::file_size(folder / "card/c_cut.mp4") * 2 / 3);
  write_file(folder / "card/d_broken.mp4", "no video");
  make("e", 40, "scale=320:180,hflip", {});
  make("f_size", 20, "scale=256:144", {});
  make("g_depth", 20, "scale=320:180", hevc + Command{"-pix_fmt", "yuv420p10le"});
  make("h", 33, "scale=320:180", {});

  // A GPU's encoders reuse memory too. x264 is left out: with AVX-512, its choices depend on what
  // the heap held before, in FFmpeg's own program as well.
  const std::string type = GetParam() == std::string("cpu") ? "y4m" : "mp4";
  // Clips as small as these would not go to NVDEC by themselves.
  const auto run_to = [&](const char* output, const std::string& arguments) {
    return shell(fmt::format(
        "FRAMEPIPE_NVDEC_SESSIONS=2 framepipe run enhance --backend {} -o '{}/{{stem}}.{}' {}",
        GetParam(), output, type, arguments));
  };
  const auto frames_in = [&](const char* output, const char* name) {
    return raw_frames(fmt::format("{}/{}.{}", output, name, type));
  };
  EXPECT_EQ(run_to("one", "card --jobs 1").status, 1);
  EXPECT_EQ(run_to("two", "card --jobs 2").status, 1);
  for (const char* name : {"a", "b", "e", "f_size", "g_depth", "h"}) {
    ASSERT_EQ(run_to("alone", fmt::format("card/{}.mp4", name)).status, 0);
    const std::string alone = frames_in("alone", name);
    for (const char* run : {"one", "two"})
      EXPECT_TRUE(frames_in(run, name) == alone) << run << "/" << name;
  }
}

INSTANTIATE_TEST_SUITE_P(, Card, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return std::string(test.param); });

}  // namespace
}  // namespace framepipe::test
