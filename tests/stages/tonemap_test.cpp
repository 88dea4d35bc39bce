#include <algorithm>
#include <cmath>

#include "tests/reference/light.h"
#include "tests/stages/landscape.h"
#include "tests/stages/stage_fixture.h"

namespace framepipe::test {
namespace {

class Tonemap : public StageTest {
 protected:
  /// A row of 16-bit RGB, tone-mapped.
  Picture mapped(int transfer, int width, const View& view, int primaries = ColorTags::kBt2020) {
    FrameFormat format = format_of("rgb48", width, 1);
    format.color.transfer = transfer;
    format.color.primaries = primaries;
    return last_rgb(run("tonemap", {}, clip_of(view, format)));
  }
};
FRAMEPIPE_ON_BOTH_BACKENDS(Tonemap);

TEST_P(Tonemap, MatchesItsReferenceInEveryFormat) {
  for_each_format([&](Clip input) {
    const int transfer = random().one_of({ColorTags::kHlgTransfer, ColorTags::kPqTransfer});
    const double white = random().one_of({203.0, 100.0, 400.0});
    input.format.color.transfer = transfer;
    FrameFormat sdr = input.format;
    sdr.color.matrix = ColorTags::kBt709;
    // The transfer is straight segments, whose error near black SDR's gamma makes larger.
    expect_frames(run("tonemap", {{"white", white}}, input), input,
                  kRounding + sdr.max_value() / 1000.0, [&](const Picture& picture) {
                    return reference::map_colors(
                        picture, input.format, sdr, [&](int, int, Color rgb) {
                          return reference::tonemapped(rgb, transfer, white);
                        });
                  });
  });
}

TEST_P(Tonemap, TagsHdrAsBt709AndPassesSdrThrough) {
  FrameFormat format = format_of("yuv420p10", 8, 8);
  format.color = {.matrix = 9, .primaries = 9, .transfer = ColorTags::kPqTransfer};
  EXPECT_EQ(create("tonemap", {}, {format})->outputs().front().format.color,
            (ColorTags{.matrix = 1, .primaries = 1, .transfer = 1}));
  format.color.transfer = 14;  // BT.2020's SDR
  const auto op = create("tonemap", {}, {format});
  EXPECT_EQ(op->outputs().front().format, format);
  EXPECT_EQ(op->outputs().front().shared_planes.count(), 3);
}

TEST_P(Tonemap, ShowsGreyAndWhiteAlikeFromHlgAndPq) {
  // BT.2408 gives these signals for a grey card, at 26 nits, and for reference white, at 203.
  for (const auto& [transfer, white] :
       {std::pair(ColorTags::kHlgTransfer, 0.75), std::pair(ColorTags::kPqTransfer, 0.5807)}) {
    const Color signals{0, 0.38, white};
    const Picture rgb = mapped(transfer, 3, [&](int x, int) {
      return Color{signals[x], signals[x], signals[x]};
    });
    for (const Image& channel : rgb) {
      EXPECT_EQ(channel.at(0, 0), 0);
      EXPECT_NEAR(channel.at(1, 0), 0.366, 0.003);
      EXPECT_NEAR(channel.at(2, 0), 0.808, 0.001);
    }
  }
}

TEST_P(Tonemap, RollsOffHighlightsAndPureColoursWithNoStepOrClipping) {
  constexpr int kSteps = 200;
  for (const int transfer : {ColorTags::kHlgTransfer, ColorTags::kPqTransfer}) {
    for (const Color& hue : {Color{1, 1, 1}, Color{1, 0, 0}, Color{0, 1, 0}, Color{0, 0, 1}}) {
      const Picture rgb = mapped(transfer, kSteps + 1, [&](int x, int) {
        return Color{hue[0] * x / kSteps, hue[1] * x / kSteps, hue[2] * x / kSteps};
      });
      for (const Image& channel : rgb) {
        EXPECT_LT(channel.at(kSteps, 0), 1);
        for (int x = 1; x <= kSteps; ++x) {
          ASSERT_GT(channel.at(x, 0), channel.at(x - 1, 0)) << transfer << " at " << x;
          ASSERT_LT(channel.at(x, 0), channel.at(x - 1, 0) + 0.02) << transfer << " at " << x;
        }
      }
    }
  }
}

TEST_P(Tonemap, ConvertsFromThePrimariesOfItsInput) {
  const auto signal = [](double sdr) {
    return reference::to_signal(ColorTags::kPqTransfer, std::pow(sdr, 2.4));
  };
  const View brick = [&](int, int) { return Color{signal(0.5), signal(0.3), signal(0.25)}; };
  const auto redness = [&](int primaries) {
    const Picture rgb = mapped(ColorTags::kPqTransfer, 1, brick, primaries);
    return rgb[0].at(0, 0) / rgb[1].at(0, 0);
  };
  constexpr int kDisplayP3 = 12;
  EXPECT_NEAR(redness(ColorTags::kBt709), 0.5 / 0.3, 0.002);
  EXPECT_NEAR(redness(kDisplayP3), 1.85, 0.01);
  EXPECT_EQ(redness(ColorTags::kUnspecified), redness(ColorTags::kBt2020));
}

}  // namespace
}  // namespace framepipe::test
