#include "stages/common/cube.h"

#include "tests/stages/stage_fixture.h"

namespace framepipe::test {
namespace {

using namespace stages;

TEST(CubeFile, IsReadAsEditorsSaveIt) {
  const std::string plain = "LUT_1D_SIZE 2\n0 0.5 0\n1 1 -0.25\n";
  std::string little_endian = "\xFF\xFE";
  std::string big_endian;
  for (const char c : plain) {
    little_endian += {c, '\0'};
    big_endian += {'\0', c};
  }
  const std::string texts[] = {
      plain, little_endian, big_endian,
      "\xEF\xBB\xBF# made by hand\r\nTITLE \"no. #1\"\r\n\r\nLUT_1D_SIZE 2\r\n0 .5 0\r\n1 1 -.25",
      "  lut_1d_size\t2 # two\r0.0\t5e-1\t+0\r\r 1.  1.000000  -2.5E-01 \r\x1A"};
  for (const std::string& text : texts) {
    const Cube cube = parse_cube(text, "a.cube");
    ASSERT_EQ(cube.curves.colors.size(), 2U) << text;
    EXPECT_EQ(cube.curves.colors[0].channel[1], 0.5F) << text;
    EXPECT_EQ(cube.curves.colors[1].channel[2], -0.25F) << text;
  }
}

TEST(CubeFile, RestatesVideoLevels) {
  const Cube cube =
      parse_cube("LUT_1D_SIZE 2\nLUT_IN_VIDEO_RANGE\nLUT_OUT_VIDEO_RANGE\n0 0 0\n1 1 1", "a");
  EXPECT_NEAR(cube.curves.domain_min[0], -64.0 / 876, 1e-9);
  EXPECT_NEAR(cube.curves.colors[1].channel[2], 959.0 / 876, 1e-6);
}

TEST(CubeFile, NamesTheLineAndCauseOfAFault) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "a.cube:1: the file ends with no LUT_3D_SIZE"},
      {"0 0 0", "a.cube:1: an entry comes before"},
      {"#\nLUT_3D_SIZE 130",
       "a.cube:2: LUT_3D_SIZE is 130; it must be a whole number from 2 to 129"},
      {"LUT_1D_SIZE 2.5", "a.cube:1: LUT_1D_SIZE is 2.5"},
      {"LUT_1D_SIZE 2\nLUT_1D_SIZE 3", "a.cube:2: LUT_1D_SIZE is given twice"},
      {"LUT_SIZE 2", "a.cube:1: 'LUT_SIZE' is not a keyword"},
      {"LUT_3D_SIZE 2\r\n0 0 0\r\n", "a.cube:2: the file ends after 1 of its 8 entries"},
      {"LUT_1D_SIZE 2\n0 0 0\n1 1 1\n1 1 1", "a.cube:4: there are more entries than the 2"},
      {"LUT_1D_SIZE 2\n0 0", "a.cube:2: expected 3 numbers, found '0 0'"},
      {"LUT_1D_SIZE 2\n0 0 0 0", "a.cube:2: expected 3 numbers"},
      {"LUT_1D_SIZE 2\n0 0 0\nnan 0 0", "a.cube:3: expected 3 numbers, found 'nan 0 0'"},
      {"LUT_1D_SIZE 2\n0 inf 0", "a.cube:2: expected 3 numbers"},
      {"LUT_1D_SIZE 2\n0 1e300 0", "a.cube:2: 1e+300 is too large"},
      {"LUT_1D_SIZE 2\n0,5 0,5 0,5", "use a decimal point, not a comma"},
      {"LUT_1D_SIZE 2\nDOMAIN_MIN 0 1 0\n0 0 0", "a.cube:3: the domain above runs from 1 to 1"},
  };
  for (const auto& one : cases)
    expect_usage_error([&] { parse_cube(one.first, "a.cube"); }, one.second);
}

}  // namespace
}  // namespace framepipe::test
