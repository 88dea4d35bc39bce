#include <fmt/core.h>

#include <cmath>
#include <numeric>

#include "tests/harness/kernel_fixture.h"
#include "tests/reference/filters.h"

namespace framepipe::test {
namespace {

using namespace kernels;

enum class Weights : std::uint8_t { kWhole, kPositiveWhole, kFractional };

class Convolve : public KernelTest {
 protected:
  void check_kernel(const Footage& input, ConvolveSpec spec, Accuracy accuracy = {}) {
    spec.plane = input.plane;
    const SampleType type = spec.plane.shape.type;
    check(input, {fmt::format("kernel {}x{} from {:g} to {:g}, divisor {:g}, offset {:g}",
                              spec.width, spec.height, spec.weights.front(), spec.weights.back(),
                              spec.divisor, spec.offset),
                  accuracy, plane_kernel(spec, type, type),
                  [&](const Image& frame) { return Images{reference::convolve(spec, frame)}; }});
  }

  /// Scaled so that most results lie within the range, where a fault can show.
  ConvolveSpec random_kernel(int width, int height, Weights kind, int depth) {
    ConvolveSpec spec{
        .width = width, .height = height, .weights = std::vector<double>(width * height)};
    for (double& weight : spec.weights) {
      weight = kind == Weights::kFractional ? random().real(-1, 1)
                                            : random().between(kind == Weights::kWhole ? -9 : 1, 9);
    }
    const double sum = std::accumulate(spec.weights.begin(), spec.weights.end(), 0.0);
    if (kind == Weights::kPositiveWhole) {
      spec.divisor = sum;
    } else {
      spec.divisor = (kind == Weights::kWhole ? 5 : -0.7) * std::ceil(std::sqrt(width * height));
      spec.offset = std::round((1 << (depth - 1)) * (1 - sum / spec.divisor));
    }
    return spec;
  }

  void check_random(const Footage& input, int width, int height, Weights kind,
                    Accuracy accuracy = {}) {
    check_kernel(input, random_kernel(width, height, kind, input.plane.depth), accuracy);
  }

  Weights random_kind() {
    return random().one_of({Weights::kWhole, Weights::kPositiveWhole, Weights::kFractional});
  }
};
using ConvolveLarge = Convolve;

TEST_P(Convolve, TakesWholeAndFractionalWeightsOfEverySide) {
  for (int side = 1; side <= kMaxKernelSide; side += 2) {
    for (const Weights kind : {Weights::kWhole, Weights::kFractional}) {
      for (const int depth : {8, random().one_of({9, 10, 10, 12, 16})})
        check_random(footage(random_size({200, 80}), depth), side, side, kind);
    }
  }
}

TEST_P(Convolve, TakesKernelsThatAreNotSquare) {
  for (int i = 0; i < cases(30); ++i) {
    const Footage input = random_footage({200, 80});
    const int width = random().one_of({1, 3, 5, 7, 13, 31});
    const int height = random().one_of({1, 3, 5, 9, 17, 31});
    check_random(input, width, height, random_kind());
  }
}

TEST_P(Convolve, SharpensAndFindsEdges) {
  for (const int depth : kDepths) {
    const Footage input = footage({131, 67}, depth);
    const double mid = 1 << (depth - 1);
    check_kernel(input, {.width = 3, .height = 3, .weights = {0, -1, 0, -1, 5, -1, 0, -1, 0}});
    check_kernel(input, {.width = 3, .height = 3, .weights = {-2, -1, 0, -1, 1, 1, 0, 1, 2}});
    check_kernel(input,
                 {.width = 3, .height = 3, .weights = {0, 1, 0, 1, -4, 1, 0, 1, 0}, .offset = mid});
    check_kernel(input, {.width = 3, .height = 3, .weights = std::vector(9, 0.0), .offset = mid});
  }
}

TEST_P(Convolve, StaysAccurateWhereLargeWeightsCancel) {
  for (const int depth : {8, 10, 16}) {
    for (const int side : {3, 7, 31}) {
      for (const double scale : {30.0, 1000.1}) {
        ConvolveSpec spec = random_kernel(side, side, Weights::kWhole, depth);
        for (double& weight : spec.weights) weight *= scale;
        spec.weights.back() -= std::accumulate(spec.weights.begin(), spec.weights.end(), -1.0);
        spec.divisor = 1;
        spec.offset = 0;
        check_kernel(footage({67, 45}, depth, {Content::kFlat, Content::kSky, Content::kFlat}),
                     spec);
      }
    }
  }
}

TEST_P(Convolve, JoinsTilesWithoutSeams) {
  for (const int depth : {8, 10, 16}) {
    for (const int side : {3, 5, 7})
      check_random(footage(kManyTiles, depth, {Content::kNoise}), side, side, Weights::kWhole);
  }
  check_random(footage({1101, 150}, 8, {Content::kNoise}), 25, 25, Weights::kFractional);
}

TEST_P(Convolve, IsUnbiasedOnBrightAndDarkPlanes) {
  for (const int depth : kDepths) {
    const Footage input = footage(kBiasSize, depth, {Content::kBright, Content::kDark});
    check_random(input, 5, 5, Weights::kPositiveWhole, {.unbiased = true});
    check_random(input, 7, 7, Weights::kFractional, {.unbiased = true});
    // One sum in two, or in six, is a tie.
    check_kernel(input,
                 {.width = 3, .height = 3, .weights = {1, 0, 0, 0, 0, 0, 0, 0, 1}, .divisor = 2},
                 {.unbiased = true});
    check_kernel(input,
                 {.width = 3, .height = 3, .weights = {0, 1, 0, 1, 2, 1, 0, 1, 0}, .divisor = 6},
                 {.unbiased = true});
  }
}

TEST_P(ConvolveLarge, FiltersRealFrames) {
  for (const int depth : {8, 10}) {
    check_random(footage(kRealSizes[2], depth, {Content::kNoise}), 3, 3, Weights::kWhole,
                 {.unbiased = true});
    check_random(footage(kRealSizes[1], depth, {Content::kNoise}), 5, 5, Weights::kWhole,
                 {.unbiased = true});
    check_random(footage(kRealSizes[0], depth, {Content::kNoise, Content::kScene}), 7, 7,
                 Weights::kFractional, {.unbiased = true});
  }
  check_random(footage(kRealSizes[0], 8, {Content::kNoise}), 25, 25, Weights::kWhole,
               {.unbiased = true});
}

FRAMEPIPE_KERNEL_SUITES(Convolve);

}  // namespace
}  // namespace framepipe::test
