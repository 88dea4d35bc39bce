#include <fmt/core.h>

#include <cmath>

#include "tests/harness/kernel_fixture.h"
#include "tests/reference/filters.h"

namespace framepipe::test {
namespace {

using namespace kernels;

using Filters = std::vector<SeparableTaps>;

constexpr double kEpsilon = 0.0001;
constexpr double kShortEpsilon = 0.1725;

std::vector<double> gaussian_of_radius(int radius) {
  return reference::gaussian_weights((radius - 0.5) / std::sqrt(-2 * std::log(kEpsilon)), kEpsilon);
}

SeparableTaps blur(int radius_x, int radius_y) {
  return {gaussian_of_radius(radius_x), gaussian_of_radius(radius_y)};
}

Filters five_sigmas(double epsilon) {
  Filters filters;
  for (const double sigma : {1.6, 2.2627, 3.2, 4.5254, 6.4}) {
    const std::vector<double> weights = reference::gaussian_weights(sigma, epsilon);
    filters.push_back({weights, weights});
  }
  return filters;
}

class Separable : public KernelTest {
 protected:
  static Trial trial(const SeparableSpec& spec, Accuracy accuracy) {
    std::string radii;
    for (const SeparableTaps& taps : spec.filters)
      radii += fmt::format(" {}x{}", taps.x.size() / 2, taps.y.size() / 2);
    const SampleType type = spec.plane.shape.type;
    const int outputs = static_cast<int>(spec.filters.size()) - (spec.differences ? 1 : 0);
    return {fmt::format("radii{}, filter gain {:g}, input gain {:g}, offset {:g}{}", radii,
                        spec.filter_gain, spec.input_gain, spec.offset,
                        spec.differences ? ", differences" : ""),
            accuracy, plane_kernel(spec, type, spec.differences ? SampleType::kF32 : type, outputs),
            [spec](const Image& frame) { return reference::separable(spec, frame); }};
  }

  void check_filters(const Footage& input, SeparableSpec spec, Accuracy accuracy = {}) {
    spec.plane = input.plane;
    check(input, trial(spec, accuracy));
  }

  Filters random_blurs(int count) {
    Filters filters(count);
    for (SeparableTaps& taps : filters) {
      const int radius = random().between(1, 32);
      taps = blur(radius, radius);
    }
    return filters;
  }

  std::vector<double> signed_taps(int most_radius) {
    std::vector<double> weights(2 * random().between(0, most_radius) + 1);
    for (double& weight : weights) weight = random().between(-4, 4);
    return weights;
  }
};
using SeparableLarge = Separable;

TEST_P(Separable, BlursAtEveryRadius) {
  for (int radius = 1; radius <= 33; ++radius) {
    for (const int depth : {8, 10, random().one_of({9, 12, 16})})
      check_filters(footage(random_size(), depth), {.filters = {blur(radius, radius)}});
  }
}

TEST_P(Separable, BlursByDifferentRadiiAlongEachAxis) {
  for (int i = 0; i < cases(20); ++i) {
    const int radius = random().between(1, 40);
    const SeparableTaps taps = blur(radius, random().between(1, 40));
    check_filters(random_footage(), {.filters = {taps}});
  }
}

TEST_P(Separable, BlursFarPastThePlanesEdges) {
  const std::vector<double> widest = reference::gaussian_weights(100);
  for (const int depth : {8, 10, 16}) {
    for (const Size size : {Size{1, 1}, Size{2, 3}, Size{139, 75}}) {
      check_filters(footage(size, depth), {.filters = {blur(60, 60)}});
      check_filters(footage(size, depth), {.filters = {{widest, widest}}});
    }
  }
  check_filters(footage({2100, 9}, 8, {Content::kScene}), {.filters = {{widest, widest}}});
  check_filters(footage({9, 1100}, 10, {Content::kScene}), {.filters = {{widest, widest}}});
}

TEST_P(Separable, JoinsTilesWithoutSeams) {
  for (const int depth : {8, 10, 16}) {
    for (const int radius : {3, 7, 28})
      check_filters(footage(kManyTiles, depth, {Content::kNoise}),
                    {.filters = {blur(radius, radius)}});
  }
  check_filters(footage(kManyTiles, 8, {Content::kNoise, Content::kScene}),
                {.filters = five_sigmas(kShortEpsilon)});
}

TEST_P(Separable, RunsSeveralFiltersAtOnce) {
  for (int i = 0; i < cases(9); ++i) {
    const Footage input = random_footage();
    check_filters(input, {.filters = random_blurs(i % 9 + 1)});
  }
  for (const int depth : kDepths) {
    for (const double epsilon : {kEpsilon, kShortEpsilon})
      check_filters(footage(random_size(), depth), {.filters = five_sigmas(epsilon)});
  }
  check_filters(footage({150, 90}, 8), {.filters = {{{1}, {1}}, blur(60, 60), blur(2, 2)}});
}

TEST_P(Separable, CopiesThroughASingleWeight) {
  for (const int depth : kDepths)
    check_filters(footage(random_size(), depth), {.filters = {{{1}, {1}}}}, {.tolerance = 0});
}

TEST_P(Separable, GivesUnroundedDifferences) {
  for (int i = 0; i < cases(8); ++i) {
    const Footage input = random_footage();
    check_filters(input, {.filters = random_blurs(i % 8 + 2), .differences = true});
  }
  // Levels that were rounded first would be 0.41 off.
  for (const int depth : {8, 10, 16}) {
    check_filters(footage(kBiasSize, depth, {Content::kScene}),
                  {.filters = five_sigmas(kEpsilon), .differences = true},
                  {.root_mean_square = 0.2});
  }
}

TEST_P(Separable, SharpensByTheDifferenceFromABlur) {
  for (const int depth : kDepths) {
    for (const double amount : {0.3, 1.0, 2.5, 10.0}) {
      const Footage input = footage(random_size(), depth);
      check_filters(input,
                    {.filters = random_blurs(1), .filter_gain = -amount, .input_gain = 1 + amount});
    }
  }
}

TEST_P(Separable, CorrelatesWithSignedWeights) {
  for (int i = 0; i < cases(30); ++i) {
    const Footage input = random_footage();
    const int most_radius = random().one_of({1, 3, 15});
    check_filters(input, {.filters = {{signed_taps(most_radius), signed_taps(most_radius)}},
                          .filter_gain = 1 / random().one_of({1.0, -7.0, 16.0, 300.0}),
                          .offset = random().one_of({0.0, 0.5, -0.1}) * (1 << input.plane.depth)});
  }
}

TEST_P(Separable, LeavesFlatFramesAsTheyAre) {
  Filters filters = five_sigmas(kEpsilon);
  filters.push_back(blur(1, 1));
  for (const int depth : kDepths) {
    Footage input = footage({70, 37}, depth, std::vector(8, Content::kFlat));
    input.plane.border = random().one_of({Border::kReflect, Border::kReplicate});
    input.frames[0] = Image(70, 37, 0);
    input.frames[1] = Image(70, 37, input.plane.max_value());
    input.frames[2] = Image(70, 37, input.plane.max_value() - 1);
    for (const Filters& set : {filters, five_sigmas(kShortEpsilon), Filters{blur(3, 3)},
                               Filters{blur(60, 60)}, Filters{blur(430, 430)}}) {
      Trial flat = trial({.plane = input.plane, .filters = set}, {.tolerance = 0});
      flat.expect = [&](const Image& frame) { return Images(set.size(), frame); };
      check(input, flat);
    }
  }
}

TEST_P(Separable, IsUnbiasedOnBrightAndDarkPlanes) {
  for (const int depth : kDepths) {
    const Footage input = footage(kBiasSize, depth, {Content::kBright, Content::kDark});
    check_filters(input, {.filters = {blur(3, 3), blur(7, 7), blur(28, 28)}}, {.unbiased = true});
    check_filters(input, {.filters = {blur(7, 7)}, .filter_gain = -1, .input_gain = 2},
                  {.unbiased = true});
    // A quarter of these sums are ties.
    check_filters(input, {.filters = {{{1, 2, 1}, {1}}}, .filter_gain = 0.25}, {.unbiased = true});
  }
}

/// These blurred values crowd around a tie, where a shift of a hundredth shows.
TEST_P(SeparableLarge, IsUnbiasedOnQuietPlanes) {
  Footage input = footage(kManyTiles, 8, {Content::kNoise, Content::kNoise});
  input.plane.border = Border::kReflect;
  for (double& value : input.frames[0].values) value = random().between(232, 235);
  for (double& value : input.frames[1].values) value = random().between(16, 17);
  for (const double sigma : {3.2, 5.4, 6.4})
    check_filters(input, {.filters = {gaussian_taps(sigma, kEpsilon, {}, 0)}}, {.unbiased = true});
}

TEST_P(SeparableLarge, BlursRealFrames) {
  for (const Size size : kRealSizes) {
    for (const int depth : {8, 10})
      check_filters(footage(size, depth, {Content::kNoise}), {.filters = {blur(3, 3)}},
                    {.unbiased = true});
  }
  check_filters(footage(kRealSizes[0], 8, {Content::kNoise, Content::kScene}),
                {.filters = five_sigmas(kEpsilon)}, {.unbiased = true});
  check_filters(footage(kRealSizes[1], 10, {Content::kScene}),
                {.filters = five_sigmas(kShortEpsilon)}, {.unbiased = true});
}

FRAMEPIPE_KERNEL_SUITES(Separable);

}  // namespace
}  // namespace framepipe::test
