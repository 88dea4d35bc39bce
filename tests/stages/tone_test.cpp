#include "tests/reference/tone.h"

#include <algorithm>
#include <cmath>

#include "tests/stages/scenery.h"
#include "tests/stages/stage_fixture.h"

namespace framepipe::test {
namespace {

constexpr int kToneWidth = 160;
constexpr int kToneHeight = 96;

class Tone : public StageTest {
 protected:
  static Clip empty_clip() { return {format_of("gray", kToneWidth, kToneHeight)}; }

  /// Checks a stage on every format against `map`, a function of luma alone.
  void expect_luma_mapped(
      const std::string& stage, const Settings& settings, double tolerance,
      const std::function<Image(kernels::PlaneTraits, CodeRange, const Image&)>& map) {
    for_each_format([&](const Clip& input) {
      const FrameFormat& format = input.format;
      const Clip lumas = run("gray", {}, input);
      std::size_t frame = 0;
      expect_frames(run(stage, settings, input), input, tolerance, [&](Picture picture) {
        const Image& luma = lumas.frames[frame++][0];
        const Image mapped =
            map({format.plane_shape(0), format.depth}, format.nominal_range(), luma);
        for (int plane = 0; plane < (format.model == ColorModel::kRgb ? 3 : 1); ++plane) {
          const auto changed = [&](int x, int y) {
            return picture[plane].at(x, y) + mapped.at(x, y) - luma.at(x, y);
          };
          picture[plane] =
              saturated(reference::generate(luma.width, luma.height, changed), format.max_value());
        }
        return picture;
      });
    });
  }

  /// True if the last frame comes out as it does with no smoothing.
  bool ends_with_a_reset(const std::string& stage, const Clip& clip) {
    return run(stage, {{"smooth", 1.0}}, clip).frames.back()[0].values ==
           run(stage, {}, clip).frames.back()[0].values;
  }
};
FRAMEPIPE_ON_BOTH_BACKENDS(Tone);

/// Covers the left fifth of `image` with a bright object.
Image with_object(Image image) {
  for (int y = 0; y < image.height; ++y) std::fill_n(&image.at(0, y), image.width / 5, 230);
  return image;
}

double largest_background_change(const Clip& clip) {
  double largest = 0;
  for (std::size_t frame = 1; frame < clip.frames.size(); ++frame) {
    for (int y = 0; y < kToneHeight; ++y) {
      for (int x = kToneWidth / 5; x < kToneWidth; ++x)
        largest = std::max(
            largest, std::abs(clip.frames[frame][0].at(x, y) - clip.frames[frame - 1][0].at(x, y)));
    }
  }
  return largest;
}

TEST_P(Tone, Equalize) {
  expect_luma_mapped("equalize", {}, 0,
                     [](kernels::PlaneTraits plane, CodeRange range, const Image& luma) {
                       return reference::equalize({plane, range}, luma);
                     });
}

TEST_P(Tone, Clahe) {
  expect_luma_mapped("clahe", {{"clip", 3.0}, {"tiles", NumberList{4, 2}}}, 1,
                     [](kernels::PlaneTraits plane, CodeRange range, const Image& luma) {
                       return reference::clahe({plane, range, 4, 2, 3}, luma);
                     });
}

TEST_P(Tone, SmoothingCutsFlickerTenfoldInBatchesOfAnySize) {
  const Image ground = Scenery(1, 110, 12).view(kToneWidth, kToneHeight);
  Clip clip = empty_clip();
  for (int frame = 0; frame < 70; ++frame)
    clip.append({frame / 15 % 2 == 1 ? with_object(ground) : ground});
  for (const char* stage : {"equalize", "clahe"}) {
    SCOPED_TRACE(stage);
    const Clip smooth = run(stage, {{"smooth", 1.0}}, clip, 70);
    const double flicker = largest_background_change(run(stage, {}, clip));
    EXPECT_GE(flicker, 10);
    EXPECT_LE(largest_background_change(smooth) * 10, flicker);
    for (const int batch_frames : {1, 7}) {
      SCOPED_TRACE(testing::Message() << "batches of " << batch_frames);
      expect_frames(run(stage, {{"smooth", 1.0}}, clip, batch_frames), smooth, 0, std::identity());
    }
  }
}

TEST_P(Tone, SmoothingFollowsTimestamps) {
  for (const int depth : {8, 10}) {
    Image ground = Scenery(2, 110, 12).view(kToneWidth, kToneHeight);
    Clip clip = empty_clip();
    clip.format.depth = depth;
    for (const double seconds : {5.0, 5.03, 5.5, 5.5, 5.6, 7.0}) {
      Image image = clip.frames.empty() ? ground : with_object(ground);
      for (double& value : image.values) value *= 1 << (depth - 8);
      clip.append({image});
      clip.infos.back().seconds = seconds;
    }
    const kernels::EqualizeSpec spec{{clip.format.plane_shape(0), depth},
                                     clip.format.nominal_range()};
    const Image first = reference::equalize_table(spec, clip.frames[0][0]);
    const Image last = reference::equalize_table(spec, clip.frames[1][0]);
    std::size_t frame = 0;
    expect_frames(run("equalize", {{"smooth", 0.8}}, clip, 2), clip, kRounding,
                  [&](Picture picture) {
                    const double left = std::exp(-(clip.infos[frame++].seconds - 5) / 0.8);
                    for (double& value : picture[0].values) {
                      const auto code = static_cast<int>(value);
                      value = left * first.at(code, 0) + (1 - left) * last.at(code, 0);
                    }
                    return picture;
                  });
  }
}

TEST_P(Tone, SmoothingResetsAtACutAndOnlyThere) {
  const auto followed_by = [](const Image& before, const Image& after) {
    Clip clip = empty_clip();
    for (const Image* image : {&before, &before, &after}) clip.append({*image});
    return clip;
  };
  const auto view = [](std::uint32_t seed, double mean, double deviation, double left = 0) {
    return Scenery(seed, mean, deviation).view(kToneWidth, kToneHeight, left);
  };
  for (const char* stage : {"equalize", "clahe"}) {
    for (std::uint32_t seed = 10; seed < 16; ++seed) {
      SCOPED_TRACE(testing::Message() << stage << ", seed " << seed);
      const double deviation = seed % 2 == 0 ? 10 : 35;
      const Image ground = view(seed, 110, deviation);
      const auto resets = [&](const Image& next) {
        return ends_with_a_reset(stage, followed_by(ground, next));
      };
      EXPECT_TRUE(resets(view(seed + 50, 110, deviation))) << "other ground in the same light";
      EXPECT_TRUE(resets(view(seed + 50, 170, 20))) << "other ground in other light";
      EXPECT_TRUE(resets(Image(kToneWidth, kToneHeight, 16))) << "black";
      EXPECT_FALSE(resets(with_object(view(seed, 110, deviation, 1.5)))) << "an object in a pan";
      EXPECT_FALSE(resets(view(seed, 110, deviation, 21))) << "a fast turn";
      EXPECT_FALSE(resets(view(seed, 120, deviation))) << "a step in exposure";
    }
  }
}

}  // namespace
}  // namespace framepipe::test
