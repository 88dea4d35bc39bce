#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/common/planes.h"
#include "kernels/denoise/temporal.h"
#include "tests/reference/compare.h"
#include "tests/reference/motion.h"
#include "tests/stages/camera.h"
#include "tests/stages/stage_fixture.h"

namespace framepipe::test {
namespace {

class TemporalDenoise : public StageTest {
 protected:
  /// `sigma` is in 8-bit code values. A `grain` of 2 leaves the finest band empty, as codecs do.
  Clip with_noise(Clip clip, double sigma, int grain = 1) {
    const double bound = std::ldexp(sigma * std::numbers::sqrt3 / grain, clip.format.depth - 8);
    for (Picture& picture : clip.frames) {
      for (Image& image : picture) {
        const Image noise =
            reference::generate(image.width + grain, image.height + grain,
                                [&](int, int) { return random().real(-bound, bound); });
        const Image noisy = reference::generate(image.width, image.height, [&](int x, int y) {
          double value = image.at(x, y);
          for (int i = 0; i < grain * grain; ++i) value += noise.at(x + i % grain, y + i / grain);
          return value;
        });
        image = rounded(saturated(noisy, clip.format.max_value()));
      }
    }
    return clip;
  }

  Clip flight(const FrameFormat& format, int frames = 7) const {
    return film(ground, format, frames, [](int i) {
      return Pose{FramePoint(2.3, -1.1) * (1.0 * i), std::polar(1.0, 0.004 * i)};
    });
  }

  static double error_of(const Clip& clip, const Clip& truth, int frame = 3, int plane = 0) {
    return std::ldexp(
        root_mean_square_error(clip.frames.at(frame)[plane], truth.frames[frame][plane]),
        8 - clip.format.depth);
  }

  const Ground ground = rough_ground(1);
  const FrameFormat small = format_of("gray", 160, 96);
  const Settings three{{"frames", 3.0}};
};
FRAMEPIPE_ON_BOTH_BACKENDS(TemporalDenoise);

TEST_P(TemporalDenoise, MergesAsTheReferenceDoes) {
  for_each_format([&](const Clip& pair) {
    const FrameFormat& format = pair.format;
    Clip clip = pair;
    clip.append(pair.frames[0]);
    kernels::MotionField field{random().between(0, 1), 5, 3};
    std::vector<kernels::BlockMotion> blocks(2 * 15);
    for (kernels::BlockMotion& block : blocks)
      block.vector = {random().between(-99, 99) / 16.0F, random().between(-99, 99) / 16.0F};
    const Buffer on_device = device().upload<kernels::BlockMotion>(blocks);
    const bool is_cut[2] = {false, random().between(0, 2) == 0};
    const Buffer cuts = device().upload<bool>(is_cut);

    // At this much noise, weights take every value from 0 to 1.
    const kernels::TemporalSpec spec{
        .planes = format.color_planes(), .strength = 0.8F, .sigma = format.max_value() / 5.0F};
    const kernels::TemporalDenoiser denoiser(format, spec, device());
    const Batch input = upload(clip);
    const Batch frames[3] = {input.slice(0, 1), input.slice(1, 1), input.slice(2, 1)};
    const Batch output = poisoned_batch(format, {clip.infos[1]});
    const Buffer scratch = poisoned(denoiser.scratch_bytes(1));
    field.blocks = reinterpret_cast<kernels::BlockMotion*>(on_device.get());
    denoiser.run(stream(), frames, {3, 1, 1, 1, 1}, {field, reinterpret_cast<bool*>(cuts.get())},
                 output, scratch.get());
    const Picture result = download(output).frames[0];

    field.blocks = blocks.data();
    for (int plane = 0; plane < format.color_planes(); ++plane) {
      const int wide = 1 << kernels::shift_x_of(format, plane);
      const int high = 1 << kernels::shift_y_of(format, plane);
      std::vector<reference::Neighbour> neighbours;
      for (int i = 0; i < 2 && !is_cut[i]; ++i) {
        neighbours.push_back({clip.frames[2 * i][plane], [=](int x, int y) {
                                const auto vector = field.at_pixel(i, (y / 4 * 4 + 2) * high,
                                                                   (x / 8 * 8 + 4) * wide);
                                return FramePoint(vector.x / wide, vector.y / high);
                              }});
      }
      // A tie in either of two earlier roundings may go the other way.
      const double tolerance = 2 + format.max_value() / 20000.0;
      ASSERT_EQ(reference::describe_mismatch(
                    result[plane],
                    reference::merged(spec, format.max_value(), clip.frames[1][plane], neighbours),
                    tolerance),
                "")
          << plane;
    }
  });
}

TEST_P(TemporalDenoise, MoreThanHalvesTheNoiseOfAMovingPicture) {
  for (const char* name : {"yuv420p", "yuv422p10", "rgb48"}) {
    const Clip truth = flight(format_of(name, 160, 96));
    const Clip result = run("denoise", three, with_noise(truth, 6));
    for (int plane = 0; plane < 3; ++plane)
      EXPECT_LT(error_of(result, truth, 3, plane), 3) << name << ", plane " << plane;
  }
}

TEST_P(TemporalDenoise, AlignsALargeFrameByASmallerLevel) {
  const Clip truth =
      film(ground, format_of("gray", 1500, 64), 3, [](int i) { return Pose{5.3 * i}; });
  EXPECT_LT(error_of(run("denoise", {{"frames", 1.0}}, with_noise(truth, 6)), truth, 1), 3.6);
}

TEST_P(TemporalDenoise, FindsNoiseThatOneFrameHides) {
  const Clip truth = flight(small);
  const Clip noisy = with_noise(truth, 5, 2);
  EXPECT_GT(error_of(run("denoise", {}, noisy), truth), 4.5);
  EXPECT_LT(error_of(run("denoise", three, noisy), truth), 2.7);
}

TEST_P(TemporalDenoise, FindsTheNoiseOfGroundUnderASkyThatHasNone) {
  Clip truth = flight(small);
  Clip noisy = with_noise(truth, 7);
  for (Clip* clip : {&truth, &noisy}) {
    for (Picture& picture : clip->frames) std::fill_n(picture[0].values.begin(), 160 * 48, 200);
  }
  EXPECT_LT(error_of(run("denoise", three, noisy), truth), 0.55 * error_of(noisy, truth));
}

TEST_P(TemporalDenoise, LeavesCleanFootageAlone) {
  const Clip clean = flight(small);
  expect_frames(run("denoise", three, clean), clean, 2, std::identity());
}

TEST_P(TemporalDenoise, MergesEachFieldOfAnInterlacedClipByItself) {
  const auto interlaced = [&](const Ground& scene) {
    const Clip moments =
        film(scene, small, 14, [](int i) { return Pose{FramePoint(2.3, 0.7) * (1.0 * i)}; });
    Clip clip{small};
    clip.format.field_order = FieldOrder::kTopFirst;
    for (int frame = 0; frame < 7; ++frame) {
      clip.append({reference::generate(
          160, 96, [&](int x, int y) { return moments.frames[2 * frame + y % 2][0].at(x, y); })});
    }
    return clip;
  };
  const Clip rough = interlaced(ground);
  EXPECT_LT(error_of(run("denoise", three, rough), rough), 0.7);
  // In rough texture, noise cannot be told from a field's aliasing.
  const Clip gentle = interlaced(rough_ground(1, 120, 12));
  EXPECT_LT(error_of(run("denoise", three, with_noise(gentle, 6)), gentle), 3.3);
}

TEST_P(TemporalDenoise, KeepsASharpFrameAmongBlurredOnes) {
  const Clip sharp = flight(small);
  Clip clip = sharp;
  for (const int frame : {0, 1, 2, 4, 5, 6}) {
    clip.frames[frame][0] = rounded(reference::generate(160, 96, [&](int x, int y) {
      double sum = 0;
      for (int i = -3; i <= 3; ++i) sum += nearest(sharp.frames[frame][0], x + i, y);
      return sum / 7;
    }));
  }
  EXPECT_LT(error_of(run("denoise", three, clip), sharp), 0.5);
}

TEST_P(TemporalDenoise, LeavesNoGhostOfAThingThatItCannotFollow) {
  Clip truth = film(ground, small, 7, [](int) { return Pose{}; });
  for (int frame = 0; frame < 7; ++frame) {
    for (int i = 0; i < 9; ++i)
      truth.frames[frame][0].at(10 + 20 * frame + i % 3, 40 + i / 3) = 250;
    for (int i = 0; i < 400; ++i) truth.frames[frame][0].at(20 * frame + i % 20, 60 + i / 20) -= 15;
  }
  const Image result = run("denoise", three, with_noise(truth, 3)).frames.at(3)[0];
  EXPECT_EQ(reference::describe_mismatch(result, truth.frames[3][0], 8), "");
  for (int frame = 0; frame < 7; ++frame) {
    const auto place = [&](const Image& image) { return cropped(image, 20 * frame, 60, 20, 20); };
    EXPECT_NEAR(mean_error(place(result), place(truth.frames[3][0])), 0, 0.6) << frame;
  }
}

TEST_P(TemporalDenoise, TakesNothingFromAnotherScene) {
  const Clip shot = with_noise(flight(small, 2), 4);
  const Clip blank = film([](FramePoint) { return 120; }, small, 1, [](int) { return Pose{}; });
  for (const Clip& middle : {shot, blank}) {
    Clip clip = film(rough_ground(2), small, 3, shake_at);
    for (const Picture& picture : middle.frames) clip.append(picture);
    for (const Picture& picture : film(rough_ground(3), small, 3, shake_at).frames)
      clip.append(picture);
    Clip result = run("denoise", three, clip);
    result.frames = {result.frames.begin() + 3, result.frames.end() - 3};
    expect_frames(result, run("denoise", three, middle), 0, std::identity());
  }
}

TEST_P(TemporalDenoise, TreatsALoneFrameAsWithNoFrames) {
  const Clip photo = with_noise(flight(format_of("yuv420p", 70, 50), 1), 6);
  for (const Settings& settings : {Settings{}, Settings{{"sigma", 9.0}}}) {
    Settings merging = settings;
    merging["frames"] = 2.0;
    expect_frames(run("denoise", merging, photo), run("denoise", settings, photo), 0,
                  std::identity());
  }
}

TEST_P(TemporalDenoise, HeedsStrengthSigmaAndPlanes) {
  const Clip noisy = with_noise(flight(format_of("yuva420p", 64, 48), 3), 6);
  for (const char* key : {"strength", "sigma"})
    expect_frames(run("denoise", {{"frames", 1.0}, {key, 0.0}}, noisy), noisy, 0, std::identity());
  const Clip luma = run("denoise", {{"frames", 1.0}, {"planes", "luma"}}, noisy);
  EXPECT_GT(error_of(luma, noisy, 1), 3);
  for (int plane = 1; plane < 4; ++plane) EXPECT_EQ(error_of(luma, noisy, 1, plane), 0);
}

TEST_P(TemporalDenoise, GivesTheSameFramesAtAnyBatchSize) {
  for (const int frames : {2, 17}) {
    const Clip clip = with_noise(flight(format_of("yuv420p", 70, 50), frames), 5);
    const Clip whole = run("denoise", three, clip, 32);
    ASSERT_EQ(whole.infos.size(), clip.infos.size());
    for (int i = 0; i < frames; ++i) EXPECT_EQ(whole.infos[i].pts, clip.infos[i].pts);
    for (const int batch : {1, 7})
      expect_frames(run("denoise", three, clip, batch), whole, 0, std::identity());
  }
}

}  // namespace
}  // namespace framepipe::test
