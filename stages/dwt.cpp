#include "kernels/dwt/dwt.h"
#include "stages/common/parameters.h"
#include "stages/common/plane_operators.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

std::unique_ptr<Operator> create_dwt(const StageSetup& setup) {
  const Arguments& arguments = setup.arguments;
  const Coefficients coefficients{
      .planes = chosen_planes(setup),
      .wavelet_levels = arguments.integer("levels"),
      .wavelet = arguments.text("wavelet") == "cdf53" ? Wavelet::kCdf53 : Wavelet::kCdf97,
      .gain = static_cast<float>(arguments.number("gain"))};
  FrameFormat output = setup.input();
  output.coefficients = coefficients;
  const auto make = [&](int plane) {
    const kernels::DwtSpec spec{kernels::plane_traits(setup.input(), plane),
                                coefficients.wavelet_levels, coefficients.wavelet};
    return kernels::make_kernel(spec, setup.device);
  };
  return make_filter(output, {output, coefficients.planes, make});
}

}  // namespace

Stage dwt_stage() {
  return {.name = "dwt",
          .summary = "JPEG 2000 wavelet transform, to float coefficients in quadrant layout",
          .parameters = {wavelet_levels_parameter(),
                         {.name = "wavelet",
                          .type = ValueType::kChoice,
                          .default_value = std::string("cdf97"),
                          .choices = {"cdf97", "cdf53"},
                          .help = "the 9/7 filters, or the 5/3 ones, which give whole numbers"},
                         gain_parameter(),
                         planes_parameter()},
          .check = [](const Arguments&) { return StageOutput::kCoefficients; },
          .create = create_dwt};
}

}  // namespace framepipe::stages
