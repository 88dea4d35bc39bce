#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tests/reference/color.h"
#include "tests/stages/stage_fixture.h"
#include "tests/support/files.h"
#include "tests/support/process.h"

namespace framepipe::test {
namespace {

using reference::Color;

/// A table of random colours, so that a wrong corner or weight shows.
struct RandomTable {
  int size;
  bool is_3d;
  std::vector<Color> colors;

  RandomTable(int side, bool three_d, reference::Random& random) : size(side), is_3d(three_d) {
    colors.resize(is_3d ? size * size * size : size);
    for (Color& color : colors) {
      for (double& channel : color) channel = random.between(0, 1000) / 1000.0;
    }
  }

  std::string entries() const {
    std::string text;
    for (const Color& color : colors)
      text += fmt::format("{} {} {}\n", color[0], color[1], color[2]);
    return text;
  }

  Color look_up(Color rgb) const {
    std::array<int, 3> corner{};
    Color shares{};
    for (int c = 0; c < 3; ++c) {
      const double position = std::clamp(rgb[c], 0.0, 1.0) * (size - 1);
      corner[c] = std::min(static_cast<int>(position), size - 2);
      shares[c] = position - corner[c];
      if (!is_3d) rgb[c] = std::lerp(colors[corner[c]][c], colors[corner[c] + 1][c], shares[c]);
    }
    if (!is_3d) return rgb;
    std::array<int, 3> axes{0, 1, 2};
    std::sort(axes.begin(), axes.end(), [&](int a, int b) { return shares[a] > shares[b]; });
    const auto at_corner = [&] {
      return colors[corner[0] + size * (corner[1] + size * corner[2])];
    };
    Color result = at_corner();
    for (const int axis : axes) {
      const Color before = at_corner();
      ++corner[axis];
      for (int c = 0; c < 3; ++c) result[c] += shares[axis] * (at_corner()[c] - before[c]);
    }
    return result;
  }
};

class Lut : public StageTest {
 protected:
  std::string save(const std::string& text) {
    write_file(folder_ / "look.cube", text);
    return folder_ / "look.cube";
  }

  void expect_graded(const std::string& text, const std::function<Color(Color)>& grade) {
    const std::string file = save(text);
    for_each_format([&](const Clip& input) {
      const bool keeps_tags = random().between(0, 1) == 0;
      const Clip output =
          run("lut", {{"file", file}, {"output", keeps_tags ? "same" : "bt709"}}, input);
      FrameFormat from = input.format;
      from.color.chroma_location = 0;
      FrameFormat to = from;
      if (!keeps_tags) to.color.matrix = ColorTags::kBt709;
      expect_frames(output, input, 1, [&](const Picture& picture) {
        return reference::map_pixels(picture, from, to, [&](Color codes) {
          return reference::to_codes(to, grade(reference::to_rgb(from, codes)));
        });
      });
    });
  }

  TempFolder folder_;
};
FRAMEPIPE_ON_BOTH_BACKENDS(Lut);

TEST_P(Lut, InterpolatesTetrahedrally) {
  const RandomTable table(9, true, random());
  expect_graded("LUT_3D_SIZE 9\n" + table.entries(), [&](Color rgb) { return table.look_up(rgb); });
}

TEST_P(Lut, InterpolatesCurvesOverTheirDomain) {
  const RandomTable table(12, false, random());
  expect_graded("DOMAIN_MIN 0 -0.5 0.25\nLUT_1D_SIZE 12\nDOMAIN_MAX 1 1.5 0.75\n" + table.entries(),
                [&](Color rgb) {
                  return table.look_up({rgb[0], (rgb[1] + 0.5) / 2, (rgb[2] - 0.25) * 2});
                });
}

TEST_P(Lut, AppliesAShaperBeforeItsLattice) {
  const RandomTable shaper(4, false, random());
  const RandomTable lattice(3, true, random());
  expect_graded("LUT_1D_SIZE 4\nLUT_1D_INPUT_RANGE 0 2\nLUT_3D_SIZE 3\nLUT_3D_INPUT_RANGE 0 1\n" +
                    shaper.entries() + lattice.entries(),
                [&](Color rgb) {
                  return lattice.look_up(shaper.look_up({rgb[0] / 2, rgb[1] / 2, rgb[2] / 2}));
                });
}

TEST_P(Lut, AgreesWithFfmpeg) {
  const std::string file = save("LUT_3D_SIZE 17\n" + RandomTable(17, true, random()).entries());
  const Clip input = make_clip(format_of("gbrp10", 64, 48), 1);
  std::string raw;
  for (const int plane : {1, 2, 0}) {
    for (const double value : input.frames[0][plane].values)
      raw += {static_cast<char>(static_cast<int>(value) & 255), static_cast<char>(value / 256)};
  }
  write_file(folder_ / "in.raw", raw);
  const std::string graded =
      ffmpeg({"-f", "rawvideo", "-pix_fmt", "gbrp10le", "-s", "64x48", "-i", folder_ / "in.raw",
              "-vf", "lut3d=interp=tetrahedral:file=" + file, "-f", "rawvideo", "-"});
  ASSERT_EQ(graded.size(), raw.size());
  expect_frames(run("lut", {{"file", file}}, input), input, 1, [&](Picture picture) {
    const auto* bytes = reinterpret_cast<const unsigned char*>(graded.data());
    for (const int plane : {1, 2, 0}) {
      for (double& value : picture[plane].values) {
        value = bytes[0] + 256 * bytes[1];
        bytes += 2;
      }
    }
    return picture;
  });
}

TEST_P(Lut, TagsItsResultOnlyIfItHasAFile) {
  FrameFormat hdr = format_of("yuv420p10", 8, 8);
  hdr.color = {.matrix = 9, .primaries = 9, .transfer = ColorTags::kHlgTransfer};
  const auto tags = [&](const Settings& settings) {
    return create("lut", settings, {hdr})->outputs().front().format.color;
  };
  const std::string file = save("LUT_1D_SIZE 2\n0 0 0\n1 1 1\n");
  EXPECT_EQ(tags({{"file", file}}), (ColorTags{.matrix = 1, .primaries = 1, .transfer = 1}));
  EXPECT_EQ(tags({{"file", file}, {"output", "same"}}), hdr.color);
  EXPECT_EQ(tags({}), hdr.color);
  expect_refused("lut", {{"file", file + "x"}}, hdr, "look.cubex: No such file");
}

}  // namespace
}  // namespace framepipe::test
