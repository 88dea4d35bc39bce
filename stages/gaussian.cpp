#include "kernels/separable/separable.h"
#include "stages/common/parameters.h"
#include "stages/common/plane_operators.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

std::unique_ptr<Operator> create_gaussian(const StageSetup& setup) {
  const FrameFormat& format = setup.input();
  const Arguments& arguments = setup.arguments;
  const auto make = [&](int plane) {
    const kernels::SeparableTaps taps = kernels::gaussian_taps(
        arguments.number("sigma"), arguments.number("epsilon"), format, plane);
    return kernels::make_kernel(
        kernels::SeparableSpec{kernels::plane_traits(format, plane, chosen_border(arguments)),
                               {taps}},
        setup.device);
  };
  return make_filter(format, {format, chosen_planes(setup), make});
}

}  // namespace

Stage gaussian_stage() {
  return {.name = "gaussian",
          .summary = "Gaussian blur",
          .parameters = {sigma_parameter(), epsilon_parameter(), planes_parameter(),
                         border_parameter()},
          .create = create_gaussian};
}

}  // namespace framepipe::stages
