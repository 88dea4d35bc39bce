#include "kernels/common/planes.h"
#include "kernels/separable/separable.h"
#include "stages/common/parameters.h"
#include "stages/common/plane_operators.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

std::unique_ptr<Operator> create_unsharp(const StageSetup& setup) {
  const FrameFormat& format = setup.input();
  const Arguments& arguments = setup.arguments;
  const double amount = arguments.number("amount");
  const auto make = [&](int plane) {
    const kernels::SeparableSpec spec{
        .plane = kernels::plane_traits(format, plane, chosen_border(arguments)),
        .filters = {kernels::gaussian_taps(arguments.number("sigma"), kDefaultEpsilon, format,
                                           plane)},
        .filter_gain = -amount,
        .input_gain = 1 + amount};
    return kernels::make_kernel(spec, setup.device);
  };
  return make_filter(format, {format, kernels::luma_planes(format), make});
}

}  // namespace

Stage unsharp_stage() {
  return {.name = "unsharp",
          .summary = "Sharpens luma by adding its difference from a blur",
          .parameters = {sigma_parameter(),
                         {.name = "amount",
                          .default_value = 1.0,
                          .min = 0,
                          .max = 20,
                          .help = "how many times the difference is added"},
                         border_parameter()},
          .create = create_unsharp};
}

}  // namespace framepipe::stages
