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

  // Clips as small as these would not go to NVDEC by themselves.
  const auto run_on = [&](const std::string& arguments) {
    return shell(fmt::format("FRAMEPIPE_NVDEC_SESSIONS=2 framepipe run enhance --backend {} {}",
                             GetParam(), arguments));
  };
  EXPECT_EQ(run_on("card --output-dir one --jobs 1").status, 1);
  EXPECT_EQ(run_on("card --output-dir two --jobs 2").status, 1);
  for (const char* name : {"a", "b", "e", "f_size", "g_depth", "h"}) {
    ASSERT_EQ(run_on(fmt::format("card/{}.mp4 --output-dir alone", name)).status, 0);
    const std::string alone = raw_frames(fmt::format("alone/{}_enhance.mp4", name));
    for (const char* run : {"one", "two"})
      EXPECT_TRUE(raw_frames(fmt::format("{}/{}_enhance.mp4", run, name)) == alone) << run << name;
  }
}

INSTANTIATE_TEST_SUITE_P(, Card, testing::Values("cpu", "cuda"),
                         [](const auto& test) { return std::string(test.param); });

}  // namespace
}  // namespace framepipe::test
