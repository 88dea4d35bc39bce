#include "tests/stages/clip.h"

#include <gtest/gtest.h>

#include <utility>

#include "tests/reference/compare.h"

namespace framepipe::test {

void Clip::append(Picture picture) {
  const auto index = std::ssize(frames);
  infos.push_back({.index = index, .pts = index, .duration = 1, .seconds = index / 30.0});
  frames.push_back(std::move(picture));
}

FrameFormat format_of(const std::string& pixel_format, int width, int height) {
  FrameFormat format = with_pixel_format({.width = width, .height = height}, pixel_format).value();
  format.color.full_range = format.model == ColorModel::kRgb;
  return format;
}

void expect_frames(const Clip& got, const Clip& input, double tolerance,
                   const std::function<Picture(const Picture&)>& expect) {
  ASSERT_EQ(got.frames.size(), input.frames.size());
  for (std::size_t frame = 0; frame < got.frames.size(); ++frame) {
    const Picture expected = expect(input.frames[frame]);
    ASSERT_EQ(got.frames[frame].size(), expected.size()) << "planes of " << got.format.describe();
    for (std::size_t plane = 0; plane < expected.size(); ++plane) {
      ASSERT_EQ(reference::describe_mismatch(got.frames[frame][plane], expected[plane], tolerance),
                "")
          << "frame " << frame << ", plane " << plane << " of " << got.format.describe() << " from "
          << input.format.describe();
    }
  }
}

}  // namespace framepipe::test
