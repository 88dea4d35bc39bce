// The kernels beside an implementation that shares no code with them.
#include <fmt/core.h>

#include <opencv2/imgproc.hpp>

#include "kernels/box/box.h"
#include "kernels/clahe/clahe.h"
#include "kernels/convolve/convolve.h"
#include "kernels/equalize/equalize.h"
#include "tests/harness/kernel_fixture.h"

namespace framepipe::test {
namespace {

using MatFilter = std::function<void(const cv::Mat& from, cv::Mat& to)>;

/// `filter` of `frame`, both as matrices of `type`.
Image through(const MatFilter& filter, const Image& frame, int type) {
  cv::Mat from;
  cv::Mat to;
  cv::Mat(frame.values).reshape(1, frame.height).convertTo(from, type);
  filter(from, to);
  Image result(frame.width, frame.height);
  to.reshape(1, 1).convertTo(result.values, CV_64F);
  return result;
}

int border_type(kernels::Border border) {
  if (border == kernels::Border::kZero) return cv::BORDER_CONSTANT;
  return border == kernels::Border::kReflect ? cv::BORDER_REFLECT_101 : cv::BORDER_REPLICATE;
}

class BesideOpenCv : public KernelTest {
 protected:
  /// OpenCV's constant border is always 0.
  Footage filter_footage() {
    Footage input = random_footage({200, 100});
    input.plane.outside = 0;
    return input;
  }

  /// OpenCV works in doubles here, since its 8-bit paths are up to 2 off.
  template <typename Spec>
  void check_filter(const Footage& input, const Spec& spec, const std::string& parameters,
                    const MatFilter& filter) {
    const SampleType type = input.plane.shape.type;
    check(input, {parameters, {}, plane_kernel(spec, type, type), [&](const Image& frame) {
                    return Images{reference::saturated(through(filter, frame, CV_64F),
                                                       input.plane.max_value())};
                  }});
  }

  template <typename Spec>
  void check_tone(const Footage& input, const Spec& spec, const std::string& parameters,
                  const MatFilter& filter) {
    check(input, {parameters, {}, tone_kernel(spec, 256), [&](const Image& frame) {
                    return Images{through(filter, frame, CV_8U)};
                  }});
  }
};

TEST_P(BesideOpenCv, Equalize) {
  for (int i = 0; i < 30; ++i) {
    const Footage input = footage(random_size(), 8);
    check_tone(input, kernels::EqualizeSpec{input.plane}, "equalizeHist",
               [](const cv::Mat& from, cv::Mat& to) { cv::equalizeHist(from, to); });
  }
}

TEST_P(BesideOpenCv, Clahe) {
  for (int i = 0; i < 50; ++i) {
    const Footage input = footage(i < 4 ? Size{640, 360} : random_size(), 8);
    const cv::Size tiles{random().one_of({1, 3, 8, 8}), random().one_of({1, 5, 8, 8})};
    const double clip = random().one_of({0.0, 0.5, 2.0, 2.0, 40.0});
    check_tone(
        input, kernels::ClaheSpec{input.plane, {}, tiles.width, tiles.height, clip},
        fmt::format("tiles {}x{}, clip {:g}", tiles.width, tiles.height, clip),
        [&](const cv::Mat& from, cv::Mat& to) { cv::createCLAHE(clip, tiles)->apply(from, to); });
  }
}

TEST_P(BesideOpenCv, Convolve) {
  for (int i = 0; i < 40; ++i) {
    const Footage input = filter_footage();
    kernels::ConvolveSpec spec{input.plane, random().one_of({1, 3, 5, 7, 31}),
                               random().one_of({1, 3, 5, 9, 25})};
    spec.weights.resize(spec.width * spec.height);
    for (double& weight : spec.weights) weight = random().between(-5, 9);
    spec.divisor = 3.0 * spec.width * spec.height;
    spec.offset = random().between(0, 40);
    const cv::Mat weights = cv::Mat(spec.weights).reshape(1, spec.height) / spec.divisor;
    check_filter(input, spec, fmt::format("kernel {}x{}", spec.width, spec.height),
                 [&](const cv::Mat& from, cv::Mat& to) {
                   cv::filter2D(from, to, -1, weights, {-1, -1}, spec.offset,
                                border_type(input.plane.border));
                 });
  }
}

TEST_P(BesideOpenCv, Box) {
  for (int i = 0; i < 40; ++i) {
    const Footage input = filter_footage();
    const kernels::BoxSpec spec{input.plane, random().one_of({0, 1, 2, 7, 31, 255}),
                                random().one_of({0, 1, 3, 7, 31, 255})};
    check_filter(input, spec, fmt::format("radii {}x{}", spec.radius_x, spec.radius_y),
                 [&](const cv::Mat& from, cv::Mat& to) {
                   cv::blur(from, to, {2 * spec.radius_x + 1, 2 * spec.radius_y + 1}, {-1, -1},
                            border_type(input.plane.border));
                 });
  }
}

INSTANTIATE_TEST_SUITE_P(, BesideOpenCv, testing::ValuesIn(all_variants()), variant_name);

}  // namespace
}  // namespace framepipe::test
