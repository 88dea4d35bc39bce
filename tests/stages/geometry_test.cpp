#include "tests/reference/geometry.h"
#include "tests/stages/stage_fixture.h"

namespace framepipe::test {
namespace {

class Geometry : public StageTest {
 protected:
  FrameFormat result_of(const std::string& stage, const Settings& settings,
                        const FrameFormat& input) {
    return create(stage, settings, {input})->outputs().front().format;
  }
};
FRAMEPIPE_ON_BOTH_BACKENDS(Geometry);

TEST_P(Geometry, CropsUpToAnOddEdge) {
  for_each_format([&](const Clip& input) {
    const int x = random().between(0, (input.format.width - 1) / 4) * 4;
    const int y = random().between(0, (input.format.height - 1) / 4) * 4;
    SCOPED_TRACE(testing::Message() << "from " << x << ", " << y);
    expect_frames(
        run("crop", {{"x", 1.0 * x}, {"y", 1.0 * y}}, input), input, 0, [&](Picture picture) {
          for (int plane = 0; plane < input.format.plane_count(); ++plane) {
            const int left = input.format.is_chroma(plane) ? x >> input.format.chroma_shift_x : x;
            const int top = input.format.is_chroma(plane) ? y >> input.format.chroma_shift_y : y;
            const Image& whole = picture[plane];
            picture[plane] = cropped(whole, left, top, whole.width - left, whole.height - top);
          }
          return picture;
        });
  });
}

TEST_P(Geometry, CropsInThePictureAsShown) {
  Clip input = make_clip(format_of("yuv420p10", 90, 60));
  for (int i = 0; i < 8; ++i) {
    SCOPED_TRACE(testing::Message() << i % 4 << " turns, mirrored " << i / 4);
    const Orientation orientation = input.format.orientation = {i % 4, i >= 4};
    Clip part = run("crop", {{"x", 6.0}, {"y", 10.0}, {"width", 44.0}, {"height", 18.0}}, input);
    EXPECT_EQ(part.format.orientation, orientation);
    for (Picture& picture : part.frames) {
      for (Image& image : picture) image = reference::shown(image, orientation);
    }
    expect_frames(part, input, 0, [&](const Picture& picture) {
      return Picture{cropped(reference::shown(picture[0], orientation), 6, 10, 44, 18),
                     cropped(reference::shown(picture[1], orientation), 3, 5, 22, 9),
                     cropped(reference::shown(picture[2], orientation), 3, 5, 22, 9)};
    });
  }
}

TEST_P(Geometry, RefusesWhatDoesNotFit) {
  const FrameFormat input = format_of("yuv420p", 64, 32);
  expect_refused("crop", {{"x", 10.0}, {"width", 56.0}}, input,
                 "outside the frame, whose width is 64");
  expect_refused("crop", {{"y", 32.0}}, input, "outside the frame, whose height is 32");
  expect_refused("crop", {{"x", 1.0}, {"width", 8.0}}, input, "chroma grid");
  expect_refused("crop", {{"height", 9.0}}, input, "chroma grid");
  expect_refused("resize", {}, input, "needs a width");
  expect_refused("resize", {{"height", 16000.0}}, input, "at most 16384");
  expect_refused("mosaic", {{"columns", 40.0}}, input, "too small");
}

TEST_P(Geometry, Resizes) {
  for_each_format([&](const Clip& input) {
    const int width = random().one_of({1, 3, 32, 77, input.format.width, 400});
    const int height = random().one_of({1, 8, 13, 40});
    const Clip output = run("resize", {{"width", 1.0 * width}, {"height", 1.0 * height}}, input);
    expect_frames(output, input, kRounding, [&](const Picture& picture) {
      return reference::resized(picture, input.format, width, height);
    });
  });
}

TEST_P(Geometry, ResizeKeepsTheShapeAndColoursAsShown) {
  FrameFormat format = format_of("yuv420p", 2704, 1520);
  FrameFormat small = result_of("resize", {{"width", 1000.0}}, format);
  EXPECT_EQ(small.height, 562);
  EXPECT_EQ(small.color.matrix, ColorTags::kBt709) << "or players would guess BT.601";

  format.orientation.quarter_turns = 1;
  small = result_of("resize", {{"height", 1000.0}}, format);
  EXPECT_EQ(std::pair(small.width, small.height), std::pair(1000, 562));

  format = format_of("yuv420p", 1440, 1080);
  format.sample_aspect = {4, 3};
  EXPECT_EQ(result_of("resize", {{"width", 1280.0}, {"height", 720.0}}, format).sample_aspect,
            (Rational{1, 1}));
  EXPECT_EQ(result_of("resize", {{"height", 720.0}}, format).sample_aspect, (Rational{4, 3}));
}

TEST_P(Geometry, MosaicCentresLevelsOfAnySizeOnBlack) {
  for (const char* name : {"yuv420p", "yuva420p10"}) {
    std::vector<Clip> levels;
    std::vector<FrameFormat> formats;
    for (const int shrink : {1, 1, 1, 2, 2}) {
      formats.push_back(format_of(name, 130 / shrink, 62 / shrink));
      levels.push_back(make_clip(formats.back(), 1));
    }
    const FrameFormat& format = formats.front();
    Picture sheet;
    for (int plane = 0; plane < format.plane_count(); ++plane) {
      const int step = format.is_chroma(plane) ? 2 : 1;
      const int black = plane == 0   ? format.nominal_range().lo
                        : plane == 3 ? 1023
                                     : format.mid_value();
      Picture tiles;
      for (const Clip& level : levels)
        tiles.push_back(reference::resized(level.frames[0], level.format, 42, 20)[plane]);
      // Three columns and two rows of 42x20, from (2, 10).
      sheet.push_back(reference::generate(130 / step, 62 / step, [&](int x, int y) -> double {
        const int left = x * step - 2;
        const int top = y * step - 10;
        const int tile = top / 20 * 3 + left / 42;
        if (left < 0 || left >= 126 || top < 0 || tile >= 5) return black;
        return tiles[tile].at(left % 42 / step, top % 20 / step);
      }));
    }
    expect_frames(run(*create("mosaic", {}, formats), levels).front(), levels.front(), kRounding,
                  [&](const Picture&) { return sheet; });
  }
}

TEST_P(Geometry, MosaicOfOneLevelIsThatLevel) {
  for_each_format([&](const Clip& input) {
    expect_frames(run("mosaic", {}, input), input, 0, std::identity());
  });
}

}  // namespace
}  // namespace framepipe::test
