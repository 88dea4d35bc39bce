#include "tests/harness/kernel_fixture.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tests/reference/compare.h"
#include "tests/support/gpu.h"

namespace framepipe::test {
namespace {

/// All bits set: NaN as a float, and past the greatest value of most depths.
constexpr Arrangement kTight{std::byte{0xFF}, false};
constexpr Arrangement kGapped{std::byte{0x5A}, true};

/// Past this many, a test's failed cases get one line each.
constexpr int kDetailedFailures = 4;

std::string describe(const Footage& footage) {
  constexpr const char* kBorders[] = {"reflect", "replicate", "zero"};
  const kernels::PlaneTraits& plane = footage.plane;
  return fmt::format("{}x{}, {} bits, {} frames, border {} ({})", plane.shape.width,
                     plane.shape.height, plane.depth, footage.frames.size(),
                     kBorders[static_cast<int>(plane.border)], plane.outside);
}

std::string inaccuracy(const Image& got, const Image& expected, Accuracy accuracy) {
  std::string mismatch = reference::describe_mismatch(got, expected, accuracy.tolerance);
  if (!mismatch.empty()) return mismatch;
  if (accuracy.unbiased) {
    const double bias = reference::mean_error(got, reference::rounded(expected));
    if (std::abs(bias) >= 0.05) return fmt::format("the mean signed error is {:.4f}", bias);
  }
  if (accuracy.root_mean_square > 0) {
    const double error = reference::root_mean_square_error(got, expected);
    if (error > accuracy.root_mean_square) return fmt::format("the RMS error is {:.4f}", error);
  }
  return {};
}

}  // namespace

void KernelTest::SetUp() {
  if (on_gpu()) {
    FRAMEPIPE_NEED_GPU();
  }
  device_ = open_variant(GetParam(), 1);
  other_device_ = open_variant(GetParam(), 3);
}

void KernelTest::TearDown() {
  release_variant();
  EXPECT_EQ(failed_, 0) << "of " << checked_ << " cases";
}

Size KernelTest::random_size(Size most) {
  const auto side = [&](int limit) {
    const int kind = random_.between(0, 5);
    if (kind == 0) return random_.between(1, 3);
    if (kind == 1) return random_.between(1, std::min(limit, 20));
    if (kind > 2) return random_.between(1, limit);
    const int power = 8 << random_.between(0, 6);
    return std::min(limit, power + random_.between(-1, 1));
  };
  return {side(most.width), side(most.height)};
}

Footage KernelTest::footage(Size size, int depth, std::vector<Content> contents) {
  if (contents.empty()) {
    contents = {Content::kNoise, Content::kScene, Content::kExtreme, Content::kFlat, Content::kSky};
    std::rotate(contents.begin(), contents.begin() + random_.between(0, 4), contents.end());
    contents.resize(random_.between(2, 4));
  }
  Footage result{
      {.shape = {size.width, size.height, depth == 8 ? SampleType::kU8 : SampleType::kU16},
       .depth = depth,
       .border = random_.one_of(
           {kernels::Border::kReflect, kernels::Border::kReplicate, kernels::Border::kZero}),
       .outside = random_.one_of({0, 1 << (depth - 1)})},
      std::move(contents)};
  for (const Content content : result.contents)
    result.frames.push_back(
        reference::make_picture(content, size.width, size.height, depth, random_));
  return result;
}

Footage KernelTest::random_footage(Size most) {
  const Size size = random_size(most);
  return footage(size, random_depth());
}

void KernelTest::check(const Footage& footage, const Trial& trial) {
  std::string fault;
  try {
    fault = first_fault(footage, trial);
  } catch (const std::exception& error) {
    fault = error.what();
  }
  ++checked_;
  if (fault.empty()) return;
  if (++failed_ > kDetailedFailures) fault = fault.substr(0, fault.find('\n'));
  ADD_FAILURE() << describe(footage) << "; " << trial.parameters << "\n  " << fault;
}

std::string KernelTest::first_fault(const Footage& footage, const Trial& trial) {
  const std::span<const Image> frames = footage.frames;
  const auto place = [&](std::size_t frame, std::size_t output) {
    return fmt::format("frame {} ({}), output {}: ", frame, name_of(footage.contents[frame]),
                       output);
  };

  Runner tight(*device_, kTight);
  const std::vector<Images> together = trial.run(*device_, tight, frames);
  for (std::size_t frame = 0; frame < frames.size(); ++frame) {
    const Images expected = trial.expect(frames[frame]);
    // From the last, since a tone kernel's tables explain its picture.
    for (std::size_t i = expected.size(); i-- > 0;) {
      const std::string fault = inaccuracy(together[frame].at(i), expected[i], trial.accuracy);
      if (!fault.empty()) return place(frame, i) + fault;
    }
  }

  Runner gapped(*other_device_, kGapped);
  std::vector<Images> apart = trial.run(*other_device_, gapped, frames.first(1));
  if (frames.size() > 1) {
    for (Images& outputs : trial.run(*other_device_, gapped, frames.subspan(1)))
      apart.push_back(std::move(outputs));
  }
  for (std::size_t frame = 0; frame < frames.size(); ++frame) {
    for (std::size_t i = 0; i < apart[frame].size(); ++i) {
      const std::string fault =
          reference::describe_mismatch(apart[frame][i], together[frame][i], 0);
      if (!fault.empty())
        return "right as one tight batch, but not when split and laid out with gaps; " +
               place(frame, i) + fault;
    }
  }
  return {};
}

}  // namespace framepipe::test
