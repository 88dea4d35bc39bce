#include <algorithm>
#include <cmath>

#include "tests/reference/compare.h"
#include "tests/reference/haze.h"
#include "tests/stages/landscape.h"
#include "tests/stages/stage_fixture.h"

namespace framepipe::test {
namespace {

constexpr int kHazeWidth = 256;
constexpr int kHazeHeight = 144;
constexpr Color kGreyAir{0.8, 0.8, 0.8};

View evenly_veiled(const View& view, double share, Color airlight = kGreyAir) {
  return veiled(view, airlight, [share](int /*x*/, int /*y*/) { return share; });
}

class Dehaze : public StageTest {
 protected:
  static Clip shot(const View& view) {
    return clip_of(view, format_of("yuv420p", kHazeWidth, kHazeHeight));
  }

  /// Returns how much the stage changed.
  double expect_as_reference(const Clip& input, double strength) {
    const Clip output = run("dehaze", {{"strength", strength}, {"smooth", 0.0}}, input);
    // The gains are kept to 14 bits.
    expect_frames(output, input, kRounding + input.format.max_value() / 8192.0,
                  [&](const Picture& picture) {
                    return reference::dehazed(picture, input.format, strength);
                  });
    return root_mean_square_error(output.frames[0][0], input.frames[0][0]) /
           input.format.max_value();
  }
};
FRAMEPIPE_ON_BOTH_BACKENDS(Dehaze);

TEST_P(Dehaze, MatchesItsReferenceInEveryFormat) {
  for_each_format([&](const Clip& noise) {
    const FrameFormat& format = noise.format;
    const auto rising = [&](int x, int /*y*/) { return 0.25 + 0.3 * x / format.width; };
    Clip input = noise;
    const Picture hazy = photograph(veiled(clear_ground(1), {0.75, 0.8, 0.9}, rising), format);
    std::copy_n(hazy.begin(), format.color_planes(), input.frames[0].begin());
    const double change = expect_as_reference(input, random().one_of({0.7, 1.0, 2.0}));
    EXPECT_GE(change, format.width >= 128 ? 0.02 : 0) << "the comparison would prove nothing";
  });
}

TEST_P(Dehaze, MatchesItsReferenceUprightInHdrAndBetweenBars) {
  const View hazy = evenly_veiled(clear_ground(2), 0.4);
  const View barred = [&](int x, int y) { return y < 40 || x >= 130 ? Color{} : hazy(x, y); };
  for (const int transfer : {ColorTags::kHlgTransfer, ColorTags::kPqTransfer}) {
    FrameFormat format = format_of("yuv420p10", 150, 330);
    format.color.transfer = transfer;
    EXPECT_GT(expect_as_reference(clip_of(in_hdr(barred, transfer), format), 1), 0.02);
  }
}

TEST_P(Dehaze, RemovesHazeOfAnyColourAndSlope) {
  const View clear = clear_ground(3);
  const auto restored = [&](const View& hazy) {
    EXPECT_LT(rgb_psnr(shot(hazy), shot(clear)), 19);
    return rgb_psnr(run("dehaze", {}, shot(hazy)), shot(clear));
  };
  const auto upward = [](int /*x*/, int y) { return 0.6 - 0.4 * y / kHazeHeight; };
  const auto sideways = [](int x, int /*y*/) { return 0.2 + 0.35 * x / kHazeWidth; };
  EXPECT_GE(restored(evenly_veiled(clear, 0.4)), 26);
  EXPECT_GE(restored(evenly_veiled(clear, 0.5, {0.9, 0.86, 0.78})), 26);
  EXPECT_GE(restored(veiled(clear, {0.8, 0.84, 0.9}, upward)), 25);
  EXPECT_GE(restored(veiled(clear, kGreyAir, sideways)), 26);
}

TEST_P(Dehaze, LeavesClearGroundAloneInSdrAndHdr) {
  const Clip sdr = shot(clear_ground(4));
  EXPECT_GE(rgb_psnr(run("dehaze", {}, sdr), sdr), 45);

  // A pure colour has no dark channel in BT.2020, and must not pass for a veiled one.
  const View blue = [&](int /*x*/, int /*y*/) {
    const double light = random().real(0.3, 1);
    return Color{0.03, 0.5 * light, 0.9 * light};
  };
  for (const int transfer : {ColorTags::kHlgTransfer, ColorTags::kPqTransfer}) {
    for (const View& view : {clear_ground(4), blue}) {
      FrameFormat format = format_of("yuv444p10", 128, 72);
      format.color.transfer = transfer;
      const Clip clear = clip_of(in_hdr(view, transfer), format);
      EXPECT_GE(rgb_psnr(run("dehaze", {}, clear), clear), 45) << transfer;
    }
  }
}

TEST_P(Dehaze, SeesPastACaption) {
  const auto captioned = [](const View& view) {
    return [=](int x, int y) { return x > 4 && x < 60 && y > 4 && y < 12 ? Color{} : view(x, y); };
  };
  const Clip hazy = shot(captioned(evenly_veiled(clear_ground(3), 0.4)));
  EXPECT_GE(rgb_psnr(run("dehaze", {}, hazy), shot(captioned(clear_ground(3)))), 26);
}

TEST_P(Dehaze, RemovesMoreWithMoreStrengthAndNothingWithNone) {
  const Clip hazy = shot(evenly_veiled(clear_ground(5), 0.3));
  const auto luma = [&](double strength) {
    return mean_of(run("dehaze", {{"strength", strength}}, hazy).frames[0][0]);
  };
  EXPECT_EQ(luma(0), mean_of(hazy.frames[0][0]));
  EXPECT_LT(luma(0.5), luma(0) - 5);
  EXPECT_LT(luma(1), luma(0.5) - 5);
  EXPECT_LT(luma(1.5), luma(1) - 5);
}

TEST_P(Dehaze, LeavesSkyAsItIsDownToTheHorizon) {
  constexpr int kHorizon = 66;
  const View ground = evenly_veiled(scaled_view(clear_ground(6), {0.6, 0.6, 0.6}), 0.3);
  const Clip input = shot([&](int x, int y) {
    const double paleness = 1.0 * y / kHorizon + random().real(-0.02, 0.02);
    return y >= kHorizon ? ground(x, y) : Color{0.5 + 0.3 * paleness, 0.65 + 0.18 * paleness, 0.88};
  });
  const Image before = input.frames[0][0];
  const Image after = run("dehaze", {}, input).frames[0][0];
  const auto sky = [](const Image& luma) { return cropped(luma, 0, 0, kHazeWidth, kHorizon); };
  const auto land = [](const Image& luma) { return cropped(luma, 0, kHorizon, kHazeWidth, 8); };
  EXPECT_EQ(describe_mismatch(sky(after), sky(before), 3), "");
  EXPECT_LT(mean_of(land(after)), mean_of(land(before)) - 15) << "the land at the horizon";
}

TEST_P(Dehaze, DoesNotDarkenWaterSnowOrCloud) {
  const auto rippled = [](Color color, double depth, double pace) {
    return [=](int x, int y) {
      const double ripple = depth * std::sin(pace * x) * std::sin(1.3 * pace * y + 0.02 * x);
      return Color{color[0] + ripple, color[1] + ripple, color[2] + ripple};
    };
  };
  for (const View& view :
       {View(rippled({0.3, 0.36, 0.4}, 0.03, 0.8)), View(rippled({0.82, 0.84, 0.88}, 0.07, 0.6)),
        View(rippled({0.62, 0.64, 0.68}, 0.2, 0.05))}) {
    const Clip input = shot(view);
    EXPECT_GT(mean_of(run("dehaze", {}, input).frames[0][0]), 0.95 * mean_of(input.frames[0][0]))
        << view(0, 0)[0];
  }
}

TEST_P(Dehaze, FindsHazeBetweenBlackBarsAndKeepsThemBlack) {
  const auto barred = [](const View& view) {
    return [=](int x, int y) { return x < 32 || x >= 224 ? Color{} : view(x, y); };
  };
  const Clip output = run("dehaze", {}, shot(barred(evenly_veiled(clear_ground(7), 0.4))));
  EXPECT_GE(rgb_psnr(output, shot(barred(clear_ground(7)))), 26);
  EXPECT_EQ(describe_mismatch(cropped(output.frames[0][0], 0, 0, 32, 8), Image(32, 8, 16), 0), "");
  EXPECT_EQ(describe_mismatch(cropped(output.frames[0][1], 0, 0, 16, 8), Image(16, 8, 128), 0), "");
}

TEST_P(Dehaze, IsSteadyAsThingsPassInBatchesOfAnySizeAndJumpsAtACut) {
  const FrameFormat format = format_of("gray", 128, 72);
  const Picture ground = photograph(evenly_veiled(clear_ground(8), 0.4), format);
  Clip clip{format};
  for (int frame = 0; frame < 12; ++frame) {
    Picture picture = ground;
    for (int y = 30; y < 62 && frame % 4 >= 2; ++y)
      std::fill_n(&picture[0].at(8 * frame, y), 36, 75);
    clip.append(picture);
  }
  clip.append(photograph(evenly_veiled(clear_ground(9), 0.15), format));

  const auto flicker = [](const Clip& result) {
    double largest = 0;
    for (int frame = 1; frame < 12; ++frame) {
      largest =
          std::max(largest, std::abs(mean_of(cropped(result.frames[frame][0], 0, 0, 128, 30)) -
                                     mean_of(cropped(result.frames[frame - 1][0], 0, 0, 128, 30))));
    }
    return largest;
  };
  const Clip smooth = run("dehaze", {}, clip, 13);
  const Clip apart = run("dehaze", {{"smooth", 0.0}}, clip);
  EXPECT_GT(flicker(apart), 2) << "the object must stir the estimates";
  EXPECT_LT(flicker(smooth) * 10, flicker(apart));
  EXPECT_EQ(smooth.frames.back()[0].values, apart.frames.back()[0].values);
  for (const int batch_frames : {1, 5})
    expect_frames(run("dehaze", {}, clip, batch_frames), smooth, 0, std::identity());
}

TEST_P(Dehaze, FollowsHazeThatThickens) {
  const FrameFormat format = format_of("gray", 128, 72);
  Clip clip{format};
  for (int second = 0; second < 20; ++second) {
    clip.append(photograph(evenly_veiled(clear_ground(10), std::min(0.04 * second, 0.45)), format));
    clip.infos.back().seconds = second;
  }
  const Clip smooth = run("dehaze", {}, clip);
  EXPECT_GE(rgb_psnr(smooth, run("dehaze", {{"smooth", 0.0}}, clip)), 33);
  EXPECT_LT(rgb_psnr(smooth, clip), 20);
}

TEST_P(Dehaze, LetsGoAfterADissolveToClearFootage) {
  const FrameFormat format = format_of("gray", 128, 72);
  Clip clip{format};
  for (int frame = 0; frame < 40; ++frame) {
    clip.append(
        photograph(evenly_veiled(clear_ground(10), std::max(0.4 - 0.04 * frame, 0.0)), format));
    clip.infos.back().seconds = frame / 10.0;
  }
  EXPECT_GE(rgb_psnr(run("dehaze", {}, clip), clip), 35);
}

}  // namespace
}  // namespace framepipe::test
