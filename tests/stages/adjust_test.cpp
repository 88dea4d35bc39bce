#include <algorithm>
#include <cmath>

#include "tests/reference/light.h"
#include "tests/stages/landscape.h"
#include "tests/stages/stage_fixture.h"

namespace framepipe::test {
namespace {

class Adjust : public StageTest {
 protected:
  static Clip shot(const View& view) { return clip_of(view, format_of("yuv420p10", 128, 72)); }

  /// What becomes of one colour, in 16-bit RGB with these tags.
  Color adjusted(Color color, const Settings& settings, ColorTags tags = {}) {
    FrameFormat format = format_of("rgb48", 2, 2);
    format.color = tags;
    format.color.full_range = true;
    const Picture rgb =
        last_rgb(run("adjust", settings, clip_of([&](int, int) { return color; }, format)));
    return {rgb[0].at(0, 0), rgb[1].at(0, 0), rgb[2].at(0, 0)};
  }
};
FRAMEPIPE_ON_BOTH_BACKENDS(Adjust);

TEST_P(Adjust, MatchesItsReferenceInEveryFormatAndTransfer) {
  for_each_format([&](Clip input) {
    input.frames.resize(1);
    input.infos.resize(1);
    FrameFormat& format = input.format;
    format.color.transfer = random().one_of({1, 2, 8, 13, 16, 18});
    const double stops = random().real(-1, 1);
    // BT.709's green is this share of luminance, and grey has no balance.
    format.color.primaries = ColorTags::kBt709;
    const double tint = random().real(-0.3, 0.3);
    const double green = format.model == ColorModel::kGray ? 1 : std::exp2(-tint);
    const double other = 1 / std::lerp(1, green, 0.715169);
    const reference::Adjustment adjustment{std::exp2(stops),
                                           {other, green * other, other},
                                           random().real(0.6, 1.5),
                                           random().real(0, 1.5)};
    const Clip output = run("adjust",
                            {{"exposure", stops},
                             {"tint", tint},
                             {"contrast", adjustment.contrast},
                             {"saturation", adjustment.saturation}},
                            input);
    // The curves are straight segments, which cut the corner where a channel clips.
    expect_frames(output, input, kRounding + format.max_value() / 1000.0,
                  [&](const Picture& picture) {
                    return reference::map_colors(picture, format, format, [&](int, int, Color rgb) {
                      return reference::adjusted(rgb, format, adjustment);
                    });
                  });
  });
}

TEST_P(Adjust, ChangesNothingByDefaultOrForATinySetting) {
  const Clip input = make_clip(format_of("yuv420p10", 70, 38));
  EXPECT_EQ(create("adjust", {}, {input.format})->outputs().front().shared_planes.count(), 3);
  expect_frames(run("adjust", {{"exposure", 1e-6}}, input), input, 0, std::identity());
}

TEST_P(Adjust, DoublesTheLightForAStop) {
  // By BT.2100, PQ has these signals for 100 and 200 nits, and HLG for 1/12 and 1/6 of its peak.
  EXPECT_NEAR(adjusted({0.5081, 0, 0}, {{"exposure", 1.0}}, {.transfer = 16})[0], 0.5791, 2e-4);
  EXPECT_NEAR(adjusted({0.5, 0, 0}, {{"exposure", 1.0}}, {.transfer = 18})[0], 0.6564, 2e-4);
  EXPECT_NEAR(adjusted({0.5, 0, 0}, {{"exposure", 1.0}})[0], 0.6674, 2e-4);
}

TEST_P(Adjust, MakesTheLightOfItsTemperatureWhite) {
  // CIE illuminant A, at 2856 K, in linear BT.709 and BT.2020, against a black body at 6500 K.
  const auto grey_under = [](Color lamp, Color day) {
    for (int c = 0; c < 3; ++c) lamp[c] = std::pow(0.2 * lamp[c] / day[c], 1 / 2.4);
    return lamp;
  };
  const Settings settings{{"temperature", 2856.0}};
  for (const Color& result :
       {adjusted(grey_under({1.8450, 0.8261, 0.2333}, {1.0430, 0.9840, 1.0350}), settings),
        adjusted(grey_under({1.4397, 0.8898, 0.3119}, {1.0232, 0.9887, 1.0306}), settings,
                 {.primaries = ColorTags::kBt2020})}) {
    EXPECT_NEAR(result[0], result[1], 0.004);
    EXPECT_NEAR(result[2], result[1], 0.004);
  }
}

TEST_P(Adjust, TintsTowardMagentaAndKeepsTheLuminanceOfGrey) {
  Color light = adjusted({0.5, 0.5, 0.5}, {{"tint", 0.5}});
  for (double& value : light) value = std::pow(value / 0.5, 2.4);
  EXPECT_NEAR(light[0] / light[1], std::sqrt(2), 1e-3);
  EXPECT_NEAR(light[2] / light[1], std::sqrt(2), 1e-3);
  EXPECT_NEAR(0.2126 * light[0] + 0.7152 * light[1] + 0.0722 * light[2], 1, 1e-3);
}

TEST_P(Adjust, LeavesBlownHighlightsWhite) {
  for (const double kelvin : {3000.0, 5000.0, 12000.0})
    EXPECT_EQ(adjusted({1, 1, 1}, {{"temperature", kelvin}}), (Color{1, 1, 1})) << kelvin;
}

TEST_P(Adjust, RemovesACastByItselfUpToItsLimit) {
  const Clip neutral = shot(clear_ground(1));
  const auto warmth = [](const Clip& clip) {
    const Picture rgb = last_rgb(clip);
    return 2.4 * std::log2(mean_of(rgb[0]) / mean_of(rgb[2]));
  };
  for (const Color& cast : {Color{1, 0.9, 0.75}, Color{0.85, 0.92, 1}, Color{1, 1, 1}}) {
    const Clip input = shot(scaled_view(clear_ground(1), cast));
    const double stops = warmth(input) - warmth(neutral);
    const Clip limited = run("adjust", {{"white_balance", "auto"}, {"balance_limit", 0.3}}, input);
    EXPECT_NEAR(warmth(run("adjust", {{"white_balance", "auto"}}, input)), warmth(neutral), 0.05);
    EXPECT_NEAR(warmth(input) - warmth(limited), std::clamp(stops, -0.3, 0.3), 0.02);
  }
}

TEST_P(Adjust, DoesNotTakeGrassAndSkyForACast) {
  const Clip input = shot([&](int /*x*/, int y) {
    const double light = random().real(0.6, 1);
    return y < 30 ? Color{0.55, 0.68, 0.85} : Color{0.4 * light, 0.6 * light, 0.25 * light};
  });
  EXPECT_GE(rgb_psnr(run("adjust", {{"white_balance", "auto"}}, input), input), 45);
}

TEST_P(Adjust, BrightensAndEnrichesOnlyWhatIsDimAndDull) {
  const Settings settings{{"brighten", 1.0}, {"enrich", 1.5}};
  const Clip good = shot(clear_ground(2));
  EXPECT_GE(rgb_psnr(run("adjust", settings, good), good), 45);

  const Clip dim = shot(scaled_view(clear_ground(2), {0.8, 0.8, 0.8}));
  const Clip dark = shot(scaled_view(clear_ground(2), {0.3, 0.3, 0.3}));
  // The brightest 2% of the clear ground lie above 0.89, and are to reach 0.85 again.
  const double gain =
      mean_of(last_rgb(run("adjust", settings, dim))[1]) / mean_of(last_rgb(dim)[1]);
  EXPECT_NEAR(gain, 0.85 / (0.8 * 0.89), 0.03);
  EXPECT_GE(rgb_psnr(run("adjust", settings, dark), run("adjust", {{"exposure", 1.0}}, dark)), 50);

  const Clip dull = run("adjust", {{"saturation", 0.3}}, good);
  EXPECT_GE(
      rgb_psnr(run("adjust", {{"enrich", 1.5}}, dull), run("adjust", {{"saturation", 1.5}}, dull)),
      60);
}

TEST_P(Adjust, BrightensWithoutClipping) {
  const Clip input = shot([](int x, int y) {
    const double value = y == 0 ? x / 127.0 : 0.4;
    return Color{value, value, value};
  });
  const Image luma = run("adjust", {{"brighten", 1.0}}, input).frames[0][0];
  EXPECT_GT(luma.at(0, 9), input.frames[0][0].at(0, 9) + 100);
  EXPECT_EQ(luma.at(127, 0), 940);
  for (int x = 4; x < 128; x += 4) EXPECT_GT(luma.at(x, 0), luma.at(x - 4, 0)) << x;
}

TEST_P(Adjust, FollowsSlowlyInBatchesOfAnySizeAndJumpsAtACut) {
  const View ground = scaled_view(clear_ground(3), {0.65, 0.6, 0.55});
  Clip clip = shot(ground);
  const Picture with_lamp = photograph(
      [&](int x, int y) {
        return x < 12 ? Color{0.8, 0.85, 0.9} : ground(x, y);
      },
      clip.format);
  for (int frame = 1; frame < 5; ++frame) clip.append(with_lamp);
  clip.append(photograph(clear_ground(4), clip.format));

  Settings settings{{"brighten", 2.0}, {"white_balance", "auto"}};
  const Clip smooth = run("adjust", settings, clip);
  for (const int batch_frames : {1, 4})
    expect_frames(run("adjust", settings, clip, batch_frames), smooth, 0, std::identity());
  settings["smooth"] = 0.0;
  const Clip apart = run("adjust", settings, clip);
  const auto step = [](const Clip& result) {
    return mean_of(cropped(result.frames[0][0], 20, 0, 100, 72)) -
           mean_of(cropped(result.frames[1][0], 20, 0, 100, 72));
  };
  EXPECT_GT(step(apart), 50);
  EXPECT_LT(step(smooth) * 15, step(apart));
  EXPECT_EQ(smooth.frames.back()[0].values, apart.frames.back()[0].values);
}

}  // namespace
}  // namespace framepipe::test
