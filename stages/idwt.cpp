#include "kernels/dwt/dwt.h"
#include "stages/common/plane_operators.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

std::unique_ptr<Operator> create_idwt(const StageSetup& setup) {
  const Coefficients coefficients = setup.input().coefficients.value();
  FrameFormat output = setup.input();
  output.coefficients.reset();
  const auto make = [&](int plane) {
    const kernels::DwtSpec forward{kernels::plane_traits(output, plane),
                                   coefficients.wavelet_levels, coefficients.wavelet};
    return kernels::make_kernel(kernels::InverseDwtSpec{forward}, setup.device);
  };
  return make_filter(output, {output, coefficients.planes, make});
}

}  // namespace

Stage idwt_stage() {
  return {.name = "idwt",
          .summary = "Inverse of the dwt before it",
          .input = StageInput::kWavelet,
          .create = create_idwt};
}

}  // namespace framepipe::stages
