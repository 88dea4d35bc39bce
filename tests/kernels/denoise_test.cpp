#include <fmt/core.h>

#include "kernels/denoise/denoise.h"
#include "tests/harness/kernel_fixture.h"
#include "tests/reference/wavelets.h"

namespace framepipe::test {
namespace {

using namespace kernels;

class Denoise : public KernelTest {
 protected:
  static Trial trial(const Footage& input, int levels, float strength, std::optional<float> sigma,
                     Accuracy accuracy = {}) {
    const DenoiseSpec spec{input.plane, reference::noise_gains(levels), strength, sigma};
    const SampleType type = spec.plane.shape.type;
    return {fmt::format("{} levels, strength {:g}, sigma {}", levels, strength,
                        sigma ? fmt::format("{:g}", *sigma) : "estimated"),
            accuracy, plane_kernel(spec, type, type),
            [spec](const Image& frame) { return Images{reference::denoise(spec, frame)}; }};
  }
};
using DenoiseLarge = Denoise;

TEST_P(Denoise, ShrinksByAGivenNoise) {
  for (int i = 0; i < cases(25); ++i) {
    const Footage input = random_footage();
    const int levels = random().between(1, 6);
    const float strength = random().one_of({0.5F, 1.0F, 3.0F});
    const auto sigma = static_cast<float>(random().real(0.002, 0.05) * input.plane.max_value());
    check(input, trial(input, levels, strength, sigma));
  }
}

TEST_P(Denoise, EstimatesEachFramesNoise) {
  for (int i = 0; i < cases(40); ++i) {
    const Footage input = random_footage();
    const int levels = random().between(1, 6);
    check(input, trial(input, levels, random().one_of({0.5F, 1.0F, 3.0F}), std::nullopt));
  }
}

TEST_P(Denoise, ChangesNothingAtZeroNoiseOrStrength) {
  for (const int depth : kDepths) {
    const Footage input = footage(random_size(), depth);
    for (Trial idle : {trial(input, 3, 1, 0.0F, {.tolerance = 0}),
                       trial(input, 3, 0, std::nullopt, {.tolerance = 0})}) {
      idle.expect = [](const Image& frame) { return Images{frame}; };
      check(input, idle);
    }
  }
}

TEST_P(Denoise, IsUnbiasedAcrossTiles) {
  const Footage scene = footage(kManyTiles, 8, {Content::kScene});
  check(scene, trial(scene, 3, 1, std::nullopt, {.unbiased = true}));
  for (const int depth : {8, 10, 16}) {
    const Footage input =
        footage(kBiasSize, depth, {Content::kBright, Content::kDark, Content::kScene});
    check(input, trial(input, 3, 1, std::nullopt, {.unbiased = true}));
  }
}

/// The GPU makes the finest details again, with no checks where a strip is clear of the borders.
TEST_P(Denoise, JoinsStripsAndMirrorsAtTheEnds) {
  for (int extra = 0; extra < 4; ++extra) {
    const Footage input = footage({704 + extra, 95 + extra}, 8, {Content::kNoise, Content::kScene});
    check(input, trial(input, 2 + extra % 2, 1, 9.0F));
  }
}

TEST_P(DenoiseLarge, CleansRealFrames) {
  const Footage shallow = footage(kRealSizes[0], 8, {Content::kScene, Content::kSky});
  check(shallow, trial(shallow, 3, 1, std::nullopt, {.unbiased = true}));
  const Footage deep = footage(kRealSizes[1], 10, {Content::kScene});
  check(deep, trial(deep, 4, 1, std::nullopt, {.unbiased = true}));
}

FRAMEPIPE_KERNEL_SUITES(Denoise);
FRAMEPIPE_ON_RESIZED_GPUS(Denoise);

TEST(NoiseGains, AreThoseOfEachBandsImpulseResponse) {
  const std::vector<NoiseGain> gains = cdf97_noise_gains(kMaxWaveletLevels);
  const std::vector<NoiseGain> measured = reference::noise_gains(5);
  for (std::size_t level = 0; level < measured.size(); ++level) {
    EXPECT_NEAR(gains[level].straight, measured[level].straight, 1e-5) << level;
    EXPECT_NEAR(gains[level].diagonal, measured[level].diagonal, 1e-5) << level;
  }
  EXPECT_NEAR(gains.back().diagonal / gains.rbegin()[1].diagonal, 0.5, 1e-3);
}

}  // namespace
}  // namespace framepipe::test
