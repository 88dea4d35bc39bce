#include <algorithm>
#include <cmath>
#include <numeric>

#include "tests/reference/filters.h"
#include "tests/reference/wavelets.h"
#include "tests/stages/stage_fixture.h"

namespace framepipe::test {
namespace {

constexpr double kFilterTolerance = 1;

/// One plane, as a filter's settings say that it is to be treated.
struct FilteredPlane {
  kernels::PlaneTraits traits;
  bool is_chroma = false;
  int step_x = 1;
  int step_y = 1;
};

using PlaneFilter = std::function<Image(const FilteredPlane&, const Image&)>;

class Filter : public StageTest {
 protected:
  Settings with_random_options(Settings settings, bool has_border = true) {
    settings["planes"] = random().one_of({"all", "all", "luma"});
    if (has_border) settings["border"] = random().one_of({"reflect", "replicate", "zero"});
    return settings;
  }

  static std::string option(const Settings& settings, const std::string& name,
                            const char* fallback) {
    return settings.contains(name) ? std::get<std::string>(settings.at(name)) : fallback;
  }

  /// `picture` with `filter` run on the planes that `settings` pick.
  static Picture filtered(Picture picture, const FrameFormat& format, const Settings& settings,
                          const PlaneFilter& filter) {
    const std::string border = option(settings, "border", "reflect");
    for (int plane = 0; plane < format.color_planes(); ++plane) {
      const bool is_chroma = format.is_chroma(plane);
      if (is_chroma && option(settings, "planes", "all") == "luma") continue;
      const kernels::PlaneTraits traits{{picture[plane].width, picture[plane].height},
                                        format.depth,
                                        border == "zero"        ? kernels::Border::kZero
                                        : border == "replicate" ? kernels::Border::kReplicate
                                                                : kernels::Border::kReflect,
                                        is_chroma ? format.mid_value() : 0};
      picture[plane] = filter({traits, is_chroma, is_chroma ? 1 << format.chroma_shift_x : 1,
                               is_chroma ? 1 << format.chroma_shift_y : 1},
                              picture[plane]);
    }
    return picture;
  }

  static void expect_filtered(const Clip& got, const Clip& input, const Settings& settings,
                              const PlaneFilter& filter, double tolerance = kFilterTolerance) {
    SCOPED_TRACE("planes " + option(settings, "planes", "all") + ", border " +
                 option(settings, "border", "reflect"));
    expect_frames(got, input, tolerance, [&](const Picture& picture) {
      return filtered(picture, input.format, settings, filter);
    });
  }

  static Image blurred(const FilteredPlane& plane, const Image& image, double sigma,
                       double epsilon = 0.0001) {
    if (sigma == 0) return image;
    const kernels::SeparableTaps taps{reference::gaussian_weights(sigma / plane.step_x, epsilon),
                                      reference::gaussian_weights(sigma / plane.step_y, epsilon)};
    return reference::separable({plane.traits, {taps}}, image).front();
  }

  static PlaneFilter blur_by(double sigma, double epsilon = 0.0001) {
    return [=](const FilteredPlane& plane, const Image& image) {
      return blurred(plane, image, sigma, epsilon);
    };
  }

  static Clip even_samples(Clip clip) {
    clip.format.width = ceil_div(clip.format.width, 2);
    clip.format.height = ceil_div(clip.format.height, 2);
    for (Picture& picture : clip.frames) {
      for (Image& image : picture) {
        image = reference::generate(ceil_div(image.width, 2), ceil_div(image.height, 2),
                                    [&](int x, int y) { return image.at(2 * x, 2 * y); });
      }
    }
    return clip;
  }
};
FRAMEPIPE_ON_BOTH_BACKENDS(Filter);

TEST_P(Filter, Gaussian) {
  for_each_format([&](const Clip& input) {
    const double sigma = random().real(0.3, 4);
    const double epsilon = random().one_of({0.0001, 0.1725});
    SCOPED_TRACE(testing::Message() << "sigma " << sigma << ", epsilon " << epsilon);
    const Settings settings = with_random_options({{"sigma", sigma}, {"epsilon", epsilon}});
    expect_filtered(run("gaussian", settings, input), input, settings, blur_by(sigma, epsilon));
  });
}

TEST_P(Filter, SharesThePlanesThatItLeavesAlone) {
  const FrameFormat format = format_of("yuva420p", 16, 16);
  const auto shared = [&](const std::string& stage, const Settings& settings) {
    return create(stage, settings, {format})->outputs().front().shared_planes.to_ulong();
  };
  for (const char* stage : {"gaussian", "pyramid", "dwt", "denoise"}) {
    EXPECT_EQ(shared(stage, {}), 0b1000U) << stage;
    EXPECT_EQ(shared(stage, {{"planes", "luma"}}), 0b1110U) << stage;
  }
  for (const char* stage : {"equalize", "clahe", "unsharp", "box"})
    EXPECT_EQ(shared(stage, {}), 0b1110U) << stage;
  for (const char* stage : {"lut", "crop"}) EXPECT_EQ(shared(stage, {}), 0b1111U) << stage;
}

TEST_P(Filter, Unsharp) {
  for_each_format([&](const Clip& input) {
    expect_filtered(run("unsharp", {{"sigma", 1.2}, {"amount", 1.5}}, input), input,
                    {{"planes", "luma"}}, [](const FilteredPlane& plane, const Image& image) {
                      const Image blur = blurred(plane, image, 1.2);
                      const auto sharpened = [&](int x, int y) {
                        return image.at(x, y) + 1.5 * (image.at(x, y) - blur.at(x, y));
                      };
                      return saturated(reference::generate(image.width, image.height, sharpened),
                                       plane.traits.max_value());
                    });
  });
}

TEST_P(Filter, BoxRoundsEachIteration) {
  for_each_format([&](const Clip& input) {
    const int radius = random().between(1, 9);
    const int iterations = random().between(1, 4);
    SCOPED_TRACE(testing::Message() << "radius " << radius << ", iterations " << iterations);
    const Settings settings =
        with_random_options({{"radius", 1.0 * radius}, {"iterations", 1.0 * iterations}});
    const auto box = [&](const FilteredPlane& plane, Image image) {
      for (int i = 0; i < iterations; ++i)
        image = rounded(
            reference::box({plane.traits, radius / plane.step_x, radius / plane.step_y}, image));
      return image;
    };
    expect_filtered(run("box", settings, input), input, settings, box, 0);
  });
}

TEST_P(Filter, Convolve) {
  struct Case {
    Settings settings;
    int width;
    std::vector<double> weights;
    double divisor;
    std::optional<double> offset;  ///< mid if empty
  };
  const std::vector<Case> cases{
      {{{"kernel", "sharpen"}}, 3, {0, -1, 0, -1, 5, -1, 0, -1, 0}, 1, 0},
      {{{"kernel", "emboss"}}, 3, {-2, -1, 0, -1, 1, 1, 0, 1, 2}, 1, 0},
      {{{"kernel", "laplacian"}}, 3, {0, 1, 0, 1, -4, 1, 0, 1, 0}, 1},
      {{{"kernel", "sobel_x"}}, 3, {-1, 0, 1, -2, 0, 2, -1, 0, 1}, 1},
      {{{"kernel", "sobel_y"}, {"divisor", -4.0}, {"offset", 9.0}},
       3,
       {-1, -2, -1, 0, 0, 0, 1, 2, 1},
       -4,
       9},
      {{{"kernel", NumberRows{{1, 2, 0, -1, 3}}}}, 5, {1, 2, 0, -1, 3}, 5, 0},
      {{{"kernel", NumberRows{{0.1}, {0.2}, {-0.3}}}}, 1, {0.1, 0.2, -0.3}, 1},
      {{{"kernel", NumberRows{{1, 2, 1}, {2, 4, 2}, {1, 2, 1.1}}}},
       3,
       {1, 2, 1, 2, 4, 2, 1, 2, 1.1},
       16.1,
       0},
      {{{"kernel", NumberRows{{0}}}}, 1, {0}, 1},
  };
  std::size_t turn = 0;
  for_each_format([&](const Clip& input) {
    SCOPED_TRACE(testing::Message() << "case " << turn % cases.size());
    const Case& one = cases[turn++ % cases.size()];
    const Settings settings = with_random_options(one.settings);
    const double mid = input.format.mid_value();
    const double sum = std::accumulate(one.weights.begin(), one.weights.end(), 0.0);
    expect_filtered(
        run("convolve", settings, input), input, settings,
        [&](const FilteredPlane& plane, const Image& image) {
          const double offset =
              plane.is_chroma ? mid - mid * sum / one.divisor : one.offset.value_or(mid);
          const int height = static_cast<int>(one.weights.size()) / one.width;
          return reference::convolve(
              {plane.traits, one.width, height, one.weights, one.divisor, offset}, image);
        });
  });
}

TEST_P(Filter, ConvolveStaysAccurateWithASteepSeparableKernel) {
  NumberRows rows;
  std::vector<double> weights;
  for (const double y : {3, 5, 7, 5, 3}) {
    rows.push_back({-300 * y, -400 * y, 0, 400 * y, 300 * y});
    weights.insert(weights.end(), rows.back().begin(), rows.back().end());
  }
  for (const char* name : {"gray", "gray12", "gray16"}) {
    // Nearly flat and far from mid-grey, so that large terms cancel.
    Clip input{format_of(name, 67, 45)};
    const int top = input.format.max_value();
    input.append(
        {reference::generate(67, 45, [&](int, int) { return top - random().between(0, 1); })});
    const double mid = input.format.mid_value();
    expect_filtered(run("convolve", {{"kernel", rows}}, input), input, {},
                    [&](const FilteredPlane& plane, const Image& image) {
                      return reference::convolve({plane.traits, 5, 5, weights, 1, mid}, image);
                    });
  }
}

TEST_P(Filter, PyramidOctavesStartFromTheRoundedImageAtTwiceTheFirstSigma) {
  for_each_format([&](const Clip& input) {
    const NumberList sigmas{1.1, 1.5, 2.2};
    Settings settings = with_random_options({{"sigmas", sigmas}, {"octaves", 3.0}});
    const auto op = create("pyramid", settings, {input.format});
    const std::vector<Clip> levels = run(*op, {input});
    ASSERT_EQ(levels.size(), 9U);
    for (int level = 0; level < 9; ++level) {
      SCOPED_TRACE(testing::Message() << "level " << level);
      const int octave = level / 3;
      const double sigma = sigmas[level % 3];
      EXPECT_DOUBLE_EQ(op->outputs()[level].sigma, sigma * (1 << octave));
      const Clip start = octave == 0 ? input : even_samples(levels[3 * octave - 1]);
      const double added =
          octave == 0 ? sigma : std::sqrt(std::max(sigma * sigma - 1.1 * 1.1, 0.0));
      const bool is_copy = octave > 0 && level % 3 == 0;
      expect_filtered(levels[level], start, settings, blur_by(is_copy ? 0 : added),
                      is_copy ? 0 : kFilterTolerance);
    }

    // The same, when that image is not one of the levels.
    settings["sigmas"] = NumberList{1.1, 1.5};
    settings["octaves"] = 2.0;
    const Clip start = run(*create("pyramid", settings, {input.format}), {input}).at(2);
    expect_frames(start, input, kFilterTolerance, [&](const Picture& picture) {
      return even_samples({input.format, {filtered(picture, input.format, settings, blur_by(2.2))}})
          .frames[0];
    });
  });
}

TEST_P(Filter, PyramidDifferences) {
  for_each_format([&](const Clip& input) {
    Settings settings =
        with_random_options({{"sigmas", NumberList{1, 1.5, 2.5}}, {"octaves", 2.0}});
    const Clip second_start = run(*create("pyramid", settings, {input.format}), {input}).at(3);
    settings["difference"] = true;
    const std::vector<Clip> levels = run(*create("pyramid", settings, {input.format}), {input});
    ASSERT_EQ(levels.size(), 4U);
    const double blurs[4][2] = {
        {1, 1.5}, {1.5, 2.5}, {0, std::sqrt(1.25)}, {std::sqrt(1.25), std::sqrt(5.25)}};
    for (int level = 0; level < 4; ++level) {
      SCOPED_TRACE(testing::Message() << "level " << level);
      EXPECT_EQ(levels[level].format.coefficients.value().wavelet_levels, 0);
      const auto difference = [&](const FilteredPlane& plane, const Image& image) {
        const Image less = blurred(plane, image, blurs[level][0]);
        const Image more = blurred(plane, image, blurs[level][1]);
        return reference::generate(image.width, image.height,
                                   [&](int x, int y) { return more.at(x, y) - less.at(x, y); });
      };
      expect_filtered(levels[level], level < 2 ? input : second_start, settings, difference,
                      std::ldexp(0.00002, input.format.depth));
    }
  });
}

TEST_P(Filter, DwtAndItsInverse) {
  for_each_format([&](const Clip& input) {
    const int levels = random().between(1, 5);
    const bool is_53 = random().between(0, 1) == 0;
    SCOPED_TRACE(testing::Message() << levels << " levels of " << (is_53 ? "5/3" : "9/7"));
    const Settings settings = with_random_options(
        {{"levels", 1.0 * levels}, {"wavelet", is_53 ? "cdf53" : "cdf97"}}, false);
    const Clip coefficients = run("dwt", settings, input);
    const auto transform = [&](const FilteredPlane& plane, const Image& image) {
      return reference::dwt({plane.traits, levels, is_53 ? Wavelet::kCdf53 : Wavelet::kCdf97},
                            image);
    };
    expect_filtered(coefficients, input, settings, transform,
                    is_53 ? 0 : std::ldexp(0.00002, input.format.depth));
    const Clip restored = run("idwt", {}, coefficients);
    EXPECT_EQ(restored.format, input.format);
    expect_frames(restored, input, 0, std::identity());
  });
}

TEST_P(Filter, Denoise) {
  for (const char* name : {"yuv420p", "yuva422p10", "rgb24"}) {
    const Clip input = make_clip(format_of(name, 97, 61), 2, Content::kScene);
    for (const std::optional<float> sigma : {std::optional<float>(), std::optional(6.0F)}) {
      Settings settings = with_random_options({{"levels", 2.0}, {"strength", 1.5}}, false);
      if (sigma) settings["sigma"] = 1.0 * *sigma;
      expect_filtered(
          run("denoise", settings, input), input, settings,
          [&](const FilteredPlane& plane, const Image& image) {
            return reference::denoise({plane.traits, reference::noise_gains(2), 1.5, sigma}, image);
          });
    }
  }
}

TEST_P(Filter, RefusesSettingsThatMakeNoSense) {
  const FrameFormat input = format_of("gray", 8, 8);
  expect_refused("convolve", {{"kernel", NumberRows{{1, 1}}}}, input, "2 wide and 1 high");
  expect_refused("convolve", {{"kernel", "emboss"}, {"divisor", 0.0}}, input,
                 "divisor must not be 0");
  expect_refused("pyramid", {{"sigmas", NumberList{2, 2}}, {"octaves", 2.0}}, input,
                 "must be increasing");
  expect_refused("pyramid", {{"sigmas", NumberList{3, 2}}, {"difference", true}}, input,
                 "2 follows 3");
  expect_refused("pyramid", {{"sigmas", NumberList{2}}, {"difference", true}}, input, "two sigmas");
}

}  // namespace
}  // namespace framepipe::test
