#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "framepipe/error.h"
#include "kernels/common/weights.h"
#include "kernels/convolve/convolve.h"
#include "kernels/separable/separable.h"
#include "stages/common/parameters.h"
#include "stages/common/plane_operators.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

/// Less than this share of the weights is what decimal fractions lose in binary, and counts as 0.
constexpr double kNegligibleShare = 1e-12;
constexpr double kMaxConvolveValue = 1e9;

NumberRows kernel_rows(const Arguments& arguments) {
  if (const auto* rows = std::get_if<NumberRows>(&arguments.value("kernel"))) return *rows;
  const std::string& name = arguments.text("kernel");
  if (name == "sharpen") return {{0, -1, 0}, {-1, 5, -1}, {0, -1, 0}};
  if (name == "emboss") return {{-2, -1, 0}, {-1, 1, 1}, {0, 1, 2}};
  if (name == "laplacian") return {{0, 1, 0}, {1, -4, 1}, {0, 1, 0}};
  if (name == "sobel_x") return {{-1, 0, 1}, {-2, 0, 2}, {-1, 0, 1}};
  return {{-1, -2, -1}, {0, 0, 0}, {1, 2, 1}};
}

double kernel_sum(const std::vector<double>& weights) {
  const double sum = kernels::sum_of(weights);
  return std::abs(sum) > kNegligibleShare * kernels::sum_of_magnitudes(weights) ? sum : 0;
}

/// The same filter as a row times a column, if it is one. The magnitudes along each axis sum to 1,
/// so the first pass stays within the samples' own range.
std::optional<kernels::SeparableSpec> as_separable(const kernels::ConvolveSpec& spec) {
  const std::vector<double>& weights = spec.weights;
  const auto pivot = std::max_element(weights.begin(), weights.end(),
                                      [](double a, double b) { return std::abs(a) < std::abs(b); });
  if (*pivot == 0) return std::nullopt;
  const int pivot_index = static_cast<int>(pivot - weights.begin());
  const auto pivot_row = pivot - pivot_index % spec.width;
  kernels::SeparableTaps taps{.x = {pivot_row, pivot_row + spec.width}};
  for (int y = 0; y < spec.height; ++y) {
    taps.y.push_back(weights[y * spec.width + pivot_index % spec.width] / *pivot);
    for (int x = 0; x < spec.width; ++x) {
      const double residue = weights[y * spec.width + x] - taps.y[y] * taps.x[x];
      if (std::abs(residue) > kNegligibleShare * std::abs(*pivot)) return std::nullopt;
    }
  }
  for (std::vector<double>* axis : {&taps.x, &taps.y}) {
    const double scale = kernels::sum_of_magnitudes(*axis);
    for (double& weight : *axis) weight /= scale;
  }
  return kernels::SeparableSpec{.plane = spec.plane,
                                .filters = {taps},
                                .filter_gain = kernels::sum_of_magnitudes(weights) / spec.divisor,
                                .offset = spec.offset};
}

StageOutput check_convolve(const Arguments& arguments) {
  const NumberRows rows = kernel_rows(arguments);
  if (rows.size() % 2 == 0 || rows.front().size() % 2 == 0) {
    throw UsageError(
        fmt::format("kernel is {} wide and {} high; both must be odd, to have a middle",
                    rows.empty() ? 0 : rows.front().size(), rows.size()));
  }
  if (arguments.has("divisor") && std::abs(arguments.number("divisor")) < 1 / kMaxConvolveValue)
    throw UsageError("divisor must not be 0");
  return StageOutput::kSamples;
}

std::unique_ptr<Operator> create_convolve(const StageSetup& setup) {
  const FrameFormat& format = setup.input();
  const Arguments& arguments = setup.arguments;
  const NumberRows rows = kernel_rows(arguments);
  kernels::ConvolveSpec spec{.width = static_cast<int>(rows.front().size()),
                             .height = static_cast<int>(rows.size())};
  for (const NumberList& row : rows)
    spec.weights.insert(spec.weights.end(), row.begin(), row.end());

  const double sum = kernel_sum(spec.weights);
  const double mid = format.mid_value();
  spec.divisor = arguments.has("divisor") ? arguments.number("divisor") : sum != 0 ? sum : 1;
  const double offset = arguments.has("offset") ? arguments.number("offset") : sum != 0 ? 0 : mid;
  const auto make = [&](int plane) {
    spec.plane = kernels::plane_traits(format, plane, chosen_border(arguments));
    spec.offset = format.is_chroma(plane) ? mid * (1 - sum / spec.divisor) : offset;
    if (const auto separable = as_separable(spec))
      return kernels::make_kernel(*separable, setup.device);
    return kernels::make_kernel(spec, setup.device);
  };
  return make_filter(format, {format, chosen_planes(setup), make}, arguments.integer("iterations"));
}

}  // namespace

Stage convolve_stage() {
  return {
      .name = "convolve",
      .summary = "Correlates with a kernel of your own or a named one",
      .parameters = {{.name = "kernel",
                      .type = ValueType::kMatrix,
                      .min = -kMaxConvolveValue,
                      .max = kMaxConvolveValue,
                      .max_items = kernels::kMaxKernelSide,
                      .choices = {"sharpen", "emboss", "laplacian", "sobel_x", "sobel_y"},
                      .required = true,
                      .help = "rows of weights, with odd sides; or a kernel's name"},
                     {.name = "divisor",
                      .min = -kMaxConvolveValue,
                      .max = kMaxConvolveValue,
                      .help = "divides the sum; if not set, the kernel's sum, or 1 if that is 0"},
                     {.name = "offset",
                      .min = -65535,
                      .max = 65535,
                      .unit = "code values",
                      .help = "added to luma or RGB; if not set, 0, or mid-grey if the kernel sums "
                              "to 0"},
                     iterations_parameter(),
                     planes_parameter(),
                     border_parameter()},
      .check = check_convolve,
      .create = create_convolve};
}

}  // namespace framepipe::stages
