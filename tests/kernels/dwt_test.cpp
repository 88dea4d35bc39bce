#include <fmt/core.h>

#include "tests/harness/kernel_fixture.h"
#include "tests/reference/wavelets.h"

namespace framepipe::test {
namespace {

using namespace kernels;

class Dwt : public KernelTest {
 protected:
  /// The forward transform, the inverse of the reference's coefficients, and the two in a row.
  void check_transform(const Footage& input, int levels, Wavelet wavelet) {
    const DwtSpec spec{input.plane, levels, wavelet};
    const SampleType type = spec.plane.shape.type;
    const std::string name =
        fmt::format("{}, {} levels", wavelet == Wavelet::kCdf97 ? "9/7" : "5/3", levels);
    const auto forward = plane_kernel(spec, type, SampleType::kF32);
    const auto inverse = plane_kernel(InverseDwtSpec{spec}, SampleType::kF32, type);
    const auto unchanged = [](const Image& frame) { return Images{frame}; };

    const double tolerance = wavelet == Wavelet::kCdf97 ? 0.00002 * (1 << spec.plane.depth) : 0;
    check(input, {"forward " + name, {.tolerance = tolerance}, forward, [&](const Image& frame) {
                    return Images{reference::dwt(spec, frame)};
                  }});

    const auto inverse_of_reference = [&](Device& device, Runner& runner,
                                          std::span<const Image> frames) {
      Images coefficients;
      for (const Image& frame : frames) coefficients.push_back(reference::dwt(spec, frame));
      return inverse(device, runner, coefficients);
    };
    check(input, {"inverse " + name, {.tolerance = 0}, inverse_of_reference, unchanged});

    const auto round_trip = [&](Device& device, Runner& runner, std::span<const Image> frames) {
      Images coefficients;
      for (Images& outputs : forward(device, runner, frames))
        coefficients.push_back(std::move(outputs[0]));
      return inverse(device, runner, coefficients);
    };
    check(input, {"round trip " + name, {.tolerance = 0}, round_trip, unchanged});
  }

  void check_both(const Footage& input, int levels) {
    check_transform(input, levels, Wavelet::kCdf97);
    check_transform(input, levels, Wavelet::kCdf53);
  }
};
using DwtLarge = Dwt;

TEST_P(Dwt, TransformsAndRestoresTinyPlanes) {
  for (int width = 1; width <= 6; ++width) {
    for (int height = 1; height <= 6; ++height) {
      const Footage input =
          footage({width, height}, random_depth(), {Content::kNoise, Content::kExtreme});
      for (const int levels : {1, random().between(2, 4)}) check_both(input, levels);
    }
  }
}

/// The GPU does two levels at once, whose last rows and columns mirror in four ways.
TEST_P(Dwt, MirrorsAtTheEndsOfTwoLevels) {
  for (int side = 15; side <= 20; ++side) {
    check_both(footage({side, 35 - side}, 8, {Content::kNoise}), 2);
    check_both(footage({448 + side, 16 + side}, 10, {Content::kNoise}), 3);
  }
}

TEST_P(Dwt, TransformsAndRestoresAnySize) {
  for (int i = 0; i < cases(25); ++i) {
    const Footage input = random_footage();
    check_both(input, random().one_of({1, 2, 3, 3, 4, 6, kMaxWaveletLevels}));
  }
}

TEST_P(Dwt, JoinsTilesWithoutSeams) {
  check_both(footage(kManyTiles, 8, {Content::kNoise}), 3);
  check_both(footage({1024, 288}, 10, {Content::kNoise}), 3);
  check_both(footage({1030, 290}, 16, {Content::kExtreme}), 5);
}

TEST_P(Dwt, InverseRoundsAndSaturates) {
  for (const int depth : kDepths) {
    Footage input = footage({97, 61}, depth, {Content::kNoise, Content::kExtreme});
    const DwtSpec spec{input.plane, 2, Wavelet::kCdf97};
    for (Image& frame : input.frames) {
      frame = reference::dwt(spec, frame);
      for (double& value : frame.values) value = 1.3 * value - 0.1;
    }
    check(input, {"scaled coefficients",
                  {.unbiased = true},
                  plane_kernel(InverseDwtSpec{spec}, SampleType::kF32, spec.plane.shape.type),
                  [&](const Image& frame) { return Images{reference::inverse_dwt(spec, frame)}; }});
  }
}

TEST_P(DwtLarge, TransformsAndRestoresRealFrames) {
  check_both(footage(kRealSizes[0], 8, {Content::kNoise, Content::kScene}), 3);
  check_transform(footage(kRealSizes[1], 10, {Content::kNoise}), 5, Wavelet::kCdf97);
}

FRAMEPIPE_KERNEL_SUITES(Dwt);
FRAMEPIPE_ON_RESIZED_GPUS(Dwt);

}  // namespace
}  // namespace framepipe::test
