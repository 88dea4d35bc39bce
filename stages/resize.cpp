#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "framepipe/error.h"
#include "kernels/convert/color.h"
#include "kernels/resize/resampler.h"
#include "stages/common/plane_operators.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

class ResizeOperator final : public Operator {
 public:
  ResizeOperator(const FrameFormat& from, const FrameFormat& to, Device& device)
      : Operator({{to}}), resampler_(from, to.width, to.height, device) {}

  std::size_t scratch_bytes(int frames) const override { return resampler_.scratch_bytes(frames); }

  void run(const Work& work) override {
    const Batch& input = work.inputs.front();
    for (int plane = 0; plane < input.format.plane_count(); ++plane) {
      resampler_.run(work.stream, plane, input.planes[plane], work.outputs.front().planes[plane],
                     work.scratch);
    }
  }

 private:
  kernels::Resampler resampler_;
};

/// The even number nearest to `side`, scaled as the other side is.
int proportional_side(int side, int other_from, int other_to) {
  const double exact = static_cast<double>(side) * other_to / other_from;
  return 2 * std::max(1, static_cast<int>(std::lround(exact / 2)));
}

/// The shape of samples that keeps the picture's own.
Rational sample_aspect_for(const FrameFormat& from, const FrameFormat& to) {
  constexpr std::int64_t kMaxTerm = 65535;  // H.264's and HEVC's limit
  std::int64_t num = std::int64_t{from.sample_aspect.num} * from.width * to.height;
  std::int64_t den = std::int64_t{from.sample_aspect.den} * from.height * to.width;
  const std::int64_t divisor = std::gcd(num, den);
  num /= divisor;
  den /= divisor;
  const std::int64_t excess = ceil_div(std::max(num, den), kMaxTerm);
  return {static_cast<int>(ceil_div(num, excess)), static_cast<int>(ceil_div(den, excess))};
}

StageOutput check_resize(const Arguments& arguments) {
  if (!arguments.has("width") && !arguments.has("height"))
    throw UsageError("resize needs a width, a height or both");
  return StageOutput::kSamples;
}

std::unique_ptr<Operator> create_resize(const StageSetup& setup) {
  const FrameFormat& from = setup.input();
  const Arguments& arguments = setup.arguments;
  const auto side = [&](const std::string& name) {
    return arguments.has(name) ? arguments.integer(name) : 0;
  };
  FrameFormat to = from;
  to.width = side(from.orientation.swaps_axes() ? "height" : "width");
  to.height = side(from.orientation.swaps_axes() ? "width" : "height");
  if (!arguments.flag("enlarge")) {
    to.width = std::min(to.width, from.width);
    to.height = std::min(to.height, from.height);
  }
  if (to.width == 0) {
    to.width = proportional_side(from.width, from.height, to.height);
  } else if (to.height == 0) {
    to.height = proportional_side(from.height, from.width, to.width);
  } else if (from.sample_aspect.num != from.sample_aspect.den && from.sample_aspect.num > 0) {
    // Square samples stay square, so that two sides can stretch a picture.
    to.sample_aspect = sample_aspect_for(from, to);
  }
  if (std::max(to.width, to.height) > kMaxFrameSide) {
    throw UsageError(fmt::format("resize would give {}x{}; a side may be at most {}", to.width,
                                 to.height, kMaxFrameSide));
  }
  if (to == from) return make_identity(from);
  kernels::keep_guessed_matrix(from, to);
  return std::make_unique<ResizeOperator>(from, to, setup.device);
}

Parameter resize_parameter(std::string_view name) {
  return {.name = name,
          .type = ValueType::kInteger,
          .min = 1,
          .max = kMaxFrameSide,
          .unit = "pixels",
          .help = "as shown; if not set, the even number that best keeps the picture's shape"};
}

}  // namespace

Stage resize_stage() {
  return {.name = "resize",
          .summary = "Scales the picture (Catmull-Rom, widened when shrinking)",
          .parameters = {resize_parameter("width"),
                         resize_parameter("height"),
                         {.name = "enlarge",
                          .type = ValueType::kFlag,
                          .default_value = true,
                          .help = "false holds a width or height to the frame's own"}},
          .check = check_resize,
          .create = create_resize};
}

}  // namespace framepipe::stages
