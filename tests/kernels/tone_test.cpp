#include "tests/reference/tone.h"

#include <fmt/core.h>

#include "tests/harness/kernel_fixture.h"

namespace framepipe::test {
namespace {

using namespace kernels;

class Tone : public KernelTest {
 protected:
  /// Full or limited.
  CodeRange random_range(int depth) {
    return random().one_of<CodeRange>(
        {{0, (1 << depth) - 1}, {16 << (depth - 8), 235 << (depth - 8)}});
  }

  /// A decoder can hand over samples with bits set past the depth.
  Footage overflowing_footage(int depth) {
    Footage input = footage({83, 47}, 16, {Content::kNoise, Content::kDark, Content::kExtreme});
    input.plane.depth = depth;
    return input;
  }
};

class Equalize : public Tone {
 protected:
  void check_equalize(const Footage& input) {
    const EqualizeSpec spec{input.plane, random_range(input.plane.depth)};
    check(
        input,
        {fmt::format("range {}..{}", spec.range.lo, spec.range.hi),
         {.tolerance = 0},
         tone_kernel(spec, 1 << spec.plane.depth),
         [&](const Image& frame) {
           return Images{reference::equalize(spec, frame), reference::equalize_table(spec, frame)};
         }});
  }
};
using EqualizeLarge = Equalize;

TEST_P(Equalize, IsExactAtAnySize) {
  for (int i = 0; i < cases(60); ++i) check_equalize(random_footage());
}

TEST_P(Equalize, LeavesBlackAndWhiteFramesAsTheyAre) {
  for (const int depth : kDepths) {
    Footage input = footage({45, 31}, depth, {Content::kFlat, Content::kFlat, Content::kDark});
    input.frames[0] = Image(45, 31, 0);
    input.frames[1] = Image(45, 31, input.plane.max_value());
    for (int i = 0; i < 3; ++i) check_equalize(input);
  }
}

TEST_P(Equalize, ClampsSamplesPastTheDepth) {
  for (const int depth : {9, 10, 10, 12, 12}) check_equalize(overflowing_footage(depth));
}

TEST_P(Equalize, CountsAcrossTiles) {
  for (const int depth : kDepths)
    check_equalize(footage(kManyTiles, depth, {Content::kSky, Content::kScene}));
}

TEST_P(Equalize, KeepsTheFramesOfALongBatchApart) {
  for (const int depth : {8, 10})
    check_equalize(footage({67, 19}, depth, std::vector(70, Content::kSky)));
}

/// A block of the GPU's then takes several frames in turn.
TEST_P(Equalize, KeepsMoreFramesThanBlocksApart) {
  for (const int depth : {8, 12})
    check_equalize(footage({35, 7}, depth, std::vector(400, Content::kSky)));
}

/// The GPU counts the padding of rows with them, unless there is none.
TEST_P(Equalize, CountsFramesOfManyBands) {
  const std::vector contents = {Content::kNoise, Content::kDark, Content::kScene, Content::kFlat};
  for (const int depth : {8, 10}) {
    check_equalize(footage({640, 300}, depth, contents));
    check_equalize(footage({643, 300}, depth, contents));
  }
}

/// Deep tables leave the GPU less room for samples. On the small one, these bands only just fit at
/// 13 bits, and not at all at 14.
TEST_P(Equalize, TakesBandsThatOnlyJustFit) {
  for (const int depth : {11, 13, 14})
    check_equalize(footage({640, 500}, depth, {Content::kNoise, Content::kDark, Content::kScene}));
}

/// On a crowded GPU, a frame has more bands than there are blocks at work.
TEST_P(EqualizeLarge, KeepsTheBandsOfManyFramesApart) {
  check_equalize(footage(kManyTiles, 8, std::vector(32, Content::kNoise)));
  check_equalize(footage(kRealSizes[1], 10, {Content::kNoise, Content::kDark, Content::kScene}));
}

TEST_P(EqualizeLarge, IsExactOnRealFrames) {
  for (const int depth : {8, 10}) {
    for (const Size size : kRealSizes)
      check_equalize(footage(size, depth, {Content::kScene, Content::kSky}));
  }
}

FRAMEPIPE_KERNEL_SUITES(Equalize);
FRAMEPIPE_ON_RESIZED_GPUS(Equalize);
FRAMEPIPE_ON_RESIZED_GPUS(EqualizeLarge);

class Clahe : public Tone {
 protected:
  void check_clahe(const Footage& input, Size tiles, double clip, bool unbiased = false) {
    const ClaheSpec spec{input.plane, random_range(input.plane.depth), tiles.width, tiles.height,
                         clip};
    // Just under 1, so that the tables, which are whole numbers, must be exact.
    check(input,
          {fmt::format("range {}..{}, tiles {}x{}, clip {:g}", spec.range.lo, spec.range.hi,
                       tiles.width, tiles.height, clip),
           {.tolerance = 0.999, .unbiased = unbiased},
           tone_kernel(spec, ClaheSpec::kTableSize),
           [&](const Image& frame) {
             return Images{reference::clahe(spec, frame), reference::clahe_tables(spec, frame)};
           }});
  }

  double random_clip() { return random().one_of({0.0, 0.01, 1.0, 2.0, 2.0, 3.5, 40.0, 1000.0}); }
};
using ClaheLarge = Clahe;

TEST_P(Clahe, TakesAnySizeTilesAndClip) {
  for (int i = 0; i < cases(60); ++i) {
    const Footage input = random_footage();
    const Size tiles{random().one_of({1, 2, 3, 8, 8, 13, kMaxClaheTiles}),
                     random().one_of({1, 2, 5, 8, 8, 16})};
    check_clahe(input, tiles, random_clip());
  }
}

TEST_P(Clahe, PadsBothAxesIfEitherDoesNotDivide) {
  for (const int depth : {8, 10, 16}) {
    for (const Size size : {Size{256, 128}, Size{257, 128}, Size{256, 131}, Size{8, 8}, Size{1, 1}})
      check_clahe(footage(size, depth), {8, 8}, 2);
  }
}

TEST_P(Clahe, TakesTheMostTiles) {
  for (const int depth : {8, 10})
    check_clahe(footage({320, 200}, depth, {Content::kScene, Content::kNoise}),
                {kMaxClaheTiles, kMaxClaheTiles}, 40);
}

TEST_P(Clahe, ClampsSamplesPastTheDepth) {
  for (const int depth : {9, 10, 10, 12, 12}) check_clahe(overflowing_footage(depth), {3, 2}, 2);
}

TEST_P(Clahe, IsUnbiasedInLargeTiles) {
  for (const int depth : {8, 10, 16}) {
    check_clahe(footage(kManyTiles, depth, {Content::kScene}), {8, 8}, 2, true);
    check_clahe(footage(kBiasSize, depth, {Content::kBright, Content::kDark}), {2, 1}, 4, true);
    check_clahe(footage(kBiasSize, depth, {Content::kSky}), {1, 1}, 0);
  }
}

TEST_P(ClaheLarge, EnhancesRealFrames) {
  for (const int depth : {8, 10}) {
    check_clahe(footage(kRealSizes[0], depth, {Content::kScene, Content::kSky}), {8, 8}, 2);
    check_clahe(footage(kRealSizes[depth == 8 ? 2 : 1], depth, {Content::kScene}), {8, 8}, 2, true);
  }
}

FRAMEPIPE_KERNEL_SUITES(Clahe);

}  // namespace
}  // namespace framepipe::test
