#include <algorithm>

#include "tests/encode/transcode_fixture.h"

namespace framepipe::test {
namespace {

struct FootageCase {
  const char* file;
  const char* output;
  int frames;
  std::vector<std::pair<const char*, const char*>> copied;  ///< stream in, stream out
  std::vector<const char*> dropped;
};

class Footage : public TranscodeTest, public ::testing::WithParamInterface<FootageCase> {};

TEST_P(Footage, LosesOnlyWhatIsNamed) {
  const FootageCase& expected = GetParam();
  const auto input = sample_media(expected.file);
  if (!input) GTEST_SKIP() << "no sample footage";
  const auto output = transcode(*input, expected.output, {}, {.preset = "ultrafast"});
  const std::string packets = probe(output, "packet=pts");
  EXPECT_EQ(std::count(packets.begin(), packets.end(), '\n') + 1, expected.frames);
  for (const auto& [from, to] : expected.copied) {
    EXPECT_TRUE(payload(*input, from) == payload(output, to)) << from;
  }
  EXPECT_EQ(std::count(dropped.begin(), dropped.end(), '\n'), expected.dropped.size()) << dropped;
  for (const char* name : expected.dropped) EXPECT_THAT(dropped, ::testing::HasSubstr(name));
}

INSTANTIATE_TEST_SUITE_P(
    Each, Footage,
    ::testing::Values(
        FootageCase{"drone/gopro_karma.mp4", "a.mp4", 362, {{"a", "a"}, {"3", "2"}}, {"fdsc"}},
        FootageCase{"drone/aphill_short_klv.ts", "a.ts", 48, {{"d", "d"}}},
        FootageCase{"awkward/dji_like.mp4", "a.mp4", 30, {{"1", "1"}, {"v:1", "v:1"}}, {"dbgi"}},
        FootageCase{"cameras/sony_a7m3_1080i.mts", "a.mkv", 13, {{"a", "a"}}, {"timecode"}},
        FootageCase{"cameras/iphone14pro_hlg_dovi_rot.mov",
                    "a.mov",
                    4,
                    {{"d:0", "d:0"}, {"d:1", "d:1"}, {"d:2", "d:2"}},
                    {"Dolby"}}));

}  // namespace
}  // namespace framepipe::test
