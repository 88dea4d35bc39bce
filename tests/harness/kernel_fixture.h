#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "tests/harness/runner.h"
#include "tests/harness/variant.h"
#include "tests/reference/pictures.h"

namespace framepipe::test {

using reference::Content;
using reference::Image;

struct Size {
  int width;
  int height;
};

inline constexpr int kDepths[] = {8, 9, 10, 12, 16};
/// Wider and higher than any kernel's tile, and a multiple of none.
inline constexpr Size kManyTiles{1101, 597};
/// Enough samples for a mean error to settle.
inline constexpr Size kBiasSize{517, 259};
inline constexpr Size kRealSizes[] = {{1920, 1080}, {2704, 1520}, {3840, 2160}};

/// The frames that a kernel is tried on, as one batch.
struct Footage {
  kernels::PlaneTraits plane;
  std::vector<Content> contents;
  Images frames;
};

/// How close a kernel must come to the reference.
struct Accuracy {
  double tolerance = 1;
  bool unbiased = false;        ///< the mean error against the rounded reference is under 0.05
  double root_mean_square = 0;  ///< the most, if not 0
};

struct Trial {
  std::string parameters;  ///< for a failure's message
  Accuracy accuracy;
  std::function<std::vector<Images>(Device&, Runner&, std::span<const Image>)> run;
  std::function<Images(const Image&)> expect;  ///< the reference's outputs for one frame
};

/// Each test runs once for each variant, and on the same cases every time.
class KernelTest : public testing::TestWithParam<Variant> {
 protected:
  void SetUp() override;
  void TearDown() override;

  bool on_gpu() const { return GetParam().backend == Backend::kCuda; }

  /// How many random cases to try. A GPU's kernels have more paths.
  int cases(int count) const { return on_gpu() ? 2 * count : count; }

  /// From 1x1 up, and often just around a power of two.
  Size random_size(Size most = {300, 150});
  int random_depth() { return random_.one_of({8, 8, 8, 9, 10, 10, 12, 16}); }

  /// With a random border. If `contents` is empty there are two to four frames, of different kinds.
  Footage footage(Size size, int depth, std::vector<Content> contents = {});
  Footage random_footage(Size most = {300, 150});

  /// Runs the batch and compares it with the reference. Then runs it again in two parts, with other
  /// pitches, poison and threads, and expects the same bits.
  void check(const Footage& footage, const Trial& trial);

  template <typename Spec>
  static auto plane_kernel(const Spec& spec, SampleType from, SampleType to, int outputs = 1) {
    return [=](Device& device, Runner& runner, std::span<const Image> frames) {
      return runner.run(*kernels::make_kernel(spec, device), frames, from, to, outputs);
    };
  }

  /// Output 0 is the picture, and output 1 the tables.
  template <typename Spec>
  static auto tone_kernel(const Spec& spec, int table_width) {
    return [=](Device& device, Runner& runner, std::span<const Image> frames) {
      return runner.run(*kernels::make_kernel(spec, device), frames, spec.plane.shape.type,
                        table_width);
    };
  }

  reference::Random& random() { return random_; }

 private:
  std::string first_fault(const Footage& footage, const Trial& trial);

  reference::Random random_{1};
  std::unique_ptr<Device> device_;
  std::unique_ptr<Device> other_device_;
  int checked_ = 0;
  int failed_ = 0;
};

inline std::string variant_name(const testing::TestParamInfo<Variant>& info) {
  return info.param.name;
}
inline void PrintTo(const Variant& variant, std::ostream* out) { *out << variant.name; }

/// Runs `Suite` on every variant, and `Suite##Large`, which has real frame sizes, on the GPU's.
#define FRAMEPIPE_KERNEL_SUITES(Suite)                                                \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::ValuesIn(all_variants()), variant_name); \
  INSTANTIATE_TEST_SUITE_P(, Suite##Large, testing::ValuesIn(gpu_variants()), variant_name)

/// Runs `Suite` on the resized GPUs too.
#define FRAMEPIPE_ON_RESIZED_GPUS(Suite) \
  INSTANTIATE_TEST_SUITE_P(Resized, Suite, testing::ValuesIn(resized_gpu_variants()), variant_name)

}  // namespace framepipe::test
