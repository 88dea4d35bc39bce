#include "kernels/denoise/denoise.h"
#include "stages/common/parameters.h"
#include "stages/common/plane_operators.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

std::unique_ptr<Operator> create_denoise(const StageSetup& setup) {
  const FrameFormat& format = setup.input();
  const Arguments& arguments = setup.arguments;
  kernels::DenoiseSpec spec{.gains = kernels::cdf97_noise_gains(arguments.integer("levels")),
                            .strength = static_cast<float>(arguments.number("strength"))};
  if (arguments.has("sigma")) spec.sigma = static_cast<float>(arguments.number("sigma"));
  const auto make = [&](int plane) {
    spec.plane = kernels::plane_traits(format, plane);
    return kernels::make_kernel(spec, setup.device);
  };
  return make_filter(format, {format, chosen_planes(setup), make});
}

}  // namespace

Stage denoise_stage() {
  return {.name = "denoise",
          .summary = "Removes noise by shrinking wavelet coefficients (BayesShrink)",
          .parameters = {wavelet_levels_parameter(),
                         {.name = "strength",
                          .default_value = 1.0,
                          .min = 0,
                          .max = 100,
                          .help = "multiplies every threshold"},
                         {.name = "sigma",
                          .min = 0,
                          .max = 65535,
                          .unit = "code values",
                          .help = "deviation of the noise; estimated for each frame if not set"},
                         planes_parameter()},
          .create = create_denoise};
}

}  // namespace framepipe::stages
