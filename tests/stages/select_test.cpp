#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>

#include "tests/reference/color.h"
#include "tests/reference/filters.h"
#include "tests/stages/scenery.h"
#include "tests/stages/stage_fixture.h"

namespace framepipe::test {
namespace {

class Select : public StageTest {
 protected:
  /// The indices of the frames that are kept, which must come out as they went in.
  std::vector<std::int64_t> kept(const Clip& clip, const Settings& settings, int batch_frames) {
    const Clip output = run("select", settings, clip, batch_frames);
    std::vector<std::int64_t> indices;
    Clip originals{clip.format};
    for (const FrameInfo& info : output.infos) {
      indices.push_back(info.index);
      originals.append(clip.frames.at(info.index));
      EXPECT_EQ(info.seconds, clip.infos[info.index].seconds);
      EXPECT_TRUE(info.sharpness.has_value());
    }
    expect_frames(output, originals, 0, std::identity());
    return indices;
  }
};
FRAMEPIPE_ON_BOTH_BACKENDS(Select);

double laplacian_variance(const Image& luma, int depth) {
  const Image coarse =
      reference::generate(ceil_div(luma.width, 4), ceil_div(luma.height, 4), [&](int x, int y) {
        double sum = 0;
        for (int i = 0; i < 16; ++i) sum += reference::nearest(luma, 4 * x + i % 4, 4 * y + i / 4);
        return std::ldexp(sum / 16, 8 - depth);
      });
  const Image padded = extended(coarse, 1, 1, kernels::Border::kReflect);
  double sum = 0;
  double squares = 0;
  for (int y = 1; y <= coarse.height; ++y) {
    for (int x = 1; x <= coarse.width; ++x) {
      const double value = padded.at(x - 1, y) + padded.at(x + 1, y) + padded.at(x, y - 1) +
                           padded.at(x, y + 1) - 4 * padded.at(x, y);
      sum += value;
      squares += value * value;
    }
  }
  const double count = coarse.width * coarse.height;
  return squares / count - sum * sum / (count * count);
}

TEST_P(Select, ScoresEveryFormat) {
  const auto check = [&](const Clip& input) {
    const Clip output = run("select", {{"every", 0.01}}, input);
    expect_frames(output, input, 0, std::identity());
    FrameFormat gray = input.format;
    gray.model = ColorModel::kGray;
    for (std::size_t frame = 0; frame < output.infos.size(); ++frame) {
      const Image luma = reference::recolored(input.frames[frame], input.format, gray)[0];
      const double variance = laplacian_variance(luma, gray.depth);
      EXPECT_NEAR(output.infos[frame].sharpness.value(), variance, 0.05 + variance * 0.001)
          << "frame " << frame;
    }
  };
  for_each_format(check);
  check(make_clip(format_of("gray", 40, 1100)));
}

TEST_P(Select, FindsThePlantedSharpFrameAmongBlurredNoisyOnes) {
  const std::vector<std::int64_t> planted{0, 19, 20, 36, 41};
  const Scenery scenery(3, 120, 30);
  const std::vector<double> weights = reference::gaussian_weights(1.5);
  const kernels::SeparableSpec blur{{{128, 96}}, {{weights, weights}}};
  Clip clip{format_of("gray", 128, 96)};
  for (int frame = 0; frame < 43; ++frame) {
    Image image = scenery.view(128, 96, frame);
    if (std::find(planted.begin(), planted.end(), frame) == planted.end()) {
      image = reference::separable(blur, image).front();
      for (double& value : image.values) value += random().real(-14, 14);
    }
    clip.append({rounded(saturated(image, 255))});
  }
  for (const int batch_frames : {1, 4, 10, 43})
    EXPECT_EQ(kept(clip, {{"every", 1.0 / 3}}, batch_frames), planted)
        << "batches of " << batch_frames;
}

TEST_P(Select, CountsIntervalsFromTheFirstFrameAndSkipsEmptyOnes) {
  Clip clip = make_clip(format_of("yuv420p10", 18, 10), 8);
  const double times[] = {2.3, 2.35, 2.4, 2.49, 2.6, 9.0, 9.05, 9.1};
  for (int frame = 0; frame < 8; ++frame) clip.infos[frame].seconds = times[frame];
  for (const int batch_frames : {1, 3, 8}) {
    EXPECT_THAT(kept(clip, {{"every", 0.1}, {"by", "first"}}, batch_frames),
                testing::ElementsAre(0, 2, 4, 5, 7));
  }
}

TEST_P(Select, NeverComesBackEmpty) {
  EXPECT_THAT(kept(make_clip(format_of("gray", 16, 16), 5, Content::kFlat), {}, 2),
              testing::ElementsAre(0));
}

}  // namespace
}  // namespace framepipe::test
