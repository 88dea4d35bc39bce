#include <fmt/core.h>

#include "tests/harness/kernel_fixture.h"
#include "tests/reference/filters.h"

namespace framepipe::test {
namespace {

using namespace kernels;

class Box : public KernelTest {
 protected:
  /// The window's area is odd, so its mean has one nearest whole number.
  void check_radii(const Footage& input, int radius_x, int radius_y) {
    const BoxSpec spec{input.plane, radius_x, radius_y};
    const SampleType type = spec.plane.shape.type;
    check(input, {fmt::format("radii {}x{}", radius_x, radius_y),
                  {.tolerance = 0.5},
                  plane_kernel(spec, type, type),
                  [&](const Image& frame) { return Images{reference::box(spec, frame)}; }});
  }
};
using BoxLarge = Box;

TEST_P(Box, GivesTheRoundedMeanAtEverySmallRadius) {
  for (int radius = 0; radius <= 33; ++radius) {
    for (const int depth : {8, random().one_of({9, 10, 10, 12, 16})})
      check_radii(footage(random_size(), depth), radius, radius);
  }
}

TEST_P(Box, TakesAnyPairOfRadii) {
  const auto radius = [&] {
    return random().between(0, random().one_of({0, 4, 40, kMaxBoxRadius}));
  };
  for (int i = 0; i < cases(40); ++i) {
    const Footage input = random_footage({700, 300});
    const int radius_x = radius();
    check_radii(input, radius_x, radius());
  }
}

/// On the tensor cores these reach as far as a wide blur, whose weights are not exact.
TEST_P(Box, GivesTheRoundedMeanOfNarrowTallWindows) {
  for (const int radius_y : {9, 20, 32})
    check_radii(footage(kBiasSize, 8, {Content::kNoise, Content::kExtreme}), 7, radius_y);
}

TEST_P(Box, HoldsTheLargestSums) {
  for (const int depth : {8, 10, 12, 14, 16}) {
    Footage input = footage({67, 41}, depth, {Content::kFlat, Content::kBright});
    input.frames[0] = Image(67, 41, input.plane.max_value());
    input.plane.border = Border::kReflect;
    for (const int radius : {63, 64, 90, 91, 127, 128, kMaxBoxRadius})
      check_radii(input, radius, radius);
  }
}

TEST_P(Box, JoinsTilesWithoutSeams) {
  for (const int depth : {8, 10, 16}) {
    for (const int radius : {1, 7, 31, kMaxBoxRadius})
      check_radii(footage(kManyTiles, depth, {Content::kScene}), radius, radius);
  }
}

TEST_P(BoxLarge, AveragesRealFrames) {
  for (const int depth : {8, 10}) {
    check_radii(footage(kRealSizes[0], depth, {Content::kNoise, Content::kBright}), 1, 1);
    check_radii(footage(kRealSizes[1], depth, {Content::kNoise}), 7, 7);
    check_radii(footage(kRealSizes[2], depth, {Content::kScene}), 31, 31);
  }
}

FRAMEPIPE_KERNEL_SUITES(Box);

}  // namespace
}  // namespace framepipe::test
