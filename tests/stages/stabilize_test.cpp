#include <cmath>

#include "kernels/stabilize/warp.h"
#include "tests/reference/compare.h"
#include "tests/reference/geometry.h"
#include "tests/stages/camera.h"
#include "tests/stages/stage_fixture.h"

namespace framepipe::test {
namespace {

class Stabilize : public StageTest {
 protected:
  Clip warp(const Clip& clip, double zoom, const kernels::SteadyView& view) {
    const Batch input = upload(clip);
    const Batch output = poisoned_batch(clip.format, clip.infos);
    const kernels::Warper warper(clip.format, zoom, device());
    for (int frame = 0; frame < input.size(); ++frame)
      warper.run(stream(), input.slice(frame, 1), output.slice(frame, 1), view);
    return download(output);
  }

  const Ground ground = rough_ground(1);
};
FRAMEPIPE_ON_BOTH_BACKENDS(Stabilize);

TEST_P(Stabilize, ResamplesAsTheReferenceDoes) {
  for_each_format([&](Clip clip) {
    clip.format.sample_aspect = random().one_of<Rational>({{1, 1}, {0, 1}, {4, 3}});
    const double zoom = random().real(1.01, 2);
    const kernels::SteadyView view{{random().real(-3, 3), random().real(-3, 3)},
                                   random().real(-0.05, 0.05)};
    // Positions are rounded to 1/256 of a sample, and the steepest slope is twice the range.
    const double tolerance = 0.5 + clip.format.max_value() / 128.0;
    expect_frames(warp(clip, zoom, view), clip, tolerance, [&](const Picture& picture) {
      return reference::warped(picture, clip.format, view.centre, std::polar(1 / zoom, view.roll));
    });
  });
}

TEST_P(Stabilize, KeepsTheFieldsOfAnInterlacedFrameApart) {
  Clip clip{format_of("gray", 40, 31)};
  clip.format.field_order = FieldOrder::kTopFirst;
  const auto ramps = [](double y, int field) { return 4 * y + 100 * field; };
  clip.append({reference::generate(40, 31, [&](int, int y) { return ramps(y, y % 2); })});
  const Image result = warp(clip, 2, {{0, 1.5}}).frames[0][0];
  const Image expected =
      reference::generate(40, 31, [&](int, int y) { return ramps(16.5 + (y - 15) / 2.0, y % 2); });
  EXPECT_EQ(reference::describe_mismatch(result, expected, 0.6), "");
}

TEST_P(Stabilize, HoldsAShakyViewStill) {
  const Clip shaky = film(ground, format_of("yuv420p10", 160, 90), 40, shake_at);
  const Clip steady = run("stabilize", {{"zoom", 1.25}}, shaky);
  ASSERT_EQ(steady.frames.size(), shaky.frames.size());
  for (int plane = 0; plane < 3; ++plane) {
    const auto change = [&](const Clip& clip) {
      double sum = 0;
      for (std::size_t i = 1; i < clip.frames.size(); ++i)
        sum += root_mean_square_error(clip.frames[i][plane], clip.frames[i - 1][plane]);
      return sum;
    };
    EXPECT_LT(change(steady), change(shaky) / 15) << plane;
  }
}

TEST_P(Stabilize, OnlyMagnifiesASteadyPan) {
  const FrameFormat format = format_of("gray", 160, 90);
  const Clip steady =
      run("stabilize", {}, film(ground, format, 12, [](int i) { return Pose{3.3 * i}; }));
  for (int i = 0; i < 12; ++i) {
    const Picture truth = film(ground, {3.3 * i, 1 / 1.14}, format);
    EXPECT_LT(root_mean_square_error(steady.frames.at(i)[0], truth[0]), 0.7) << i;
  }
}

TEST_P(Stabilize, GivesTheSameFramesAtAnyBatchSize) {
  for (const int frames : {1, 2, 25}) {
    const Clip clip = film(ground, format_of("yuv420p", 80, 48), frames, shake_at);
    const Clip whole = run("stabilize", {{"smooth", 0.3}}, clip, 32);
    ASSERT_EQ(whole.infos.size(), clip.infos.size());
    for (int i = 0; i < frames; ++i) EXPECT_EQ(whole.infos[i].pts, clip.infos[i].pts);
    for (const int batch : {1, 7})
      expect_frames(run("stabilize", {{"smooth", 0.3}}, clip, batch), whole, 0, std::identity());
  }
}

TEST_P(Stabilize, TakesAnyFormatAndSize) {
  for_each_format([&](const Clip& clip) {
    // Two frames hold no acceleration.
    const double tolerance = 0.5 + clip.format.max_value() / 128.0;
    expect_frames(run("stabilize", {{"smooth", 0.1}}, clip), clip, tolerance,
                  [&](const Picture& picture) {
                    return reference::warped(picture, clip.format, 0, 1 / 1.14);
                  });
  });
}

}  // namespace
}  // namespace framepipe::test
