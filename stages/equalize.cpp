#include "kernels/equalize/equalize.h"
#include "stages/common/parameters.h"
#include "stages/common/tone.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

std::unique_ptr<Operator> create_equalize(const StageSetup& setup) {
  const kernels::EqualizeSpec spec{kernels::plane_traits(setup.input(), 0),
                                   setup.input().nominal_range()};
  return make_tone_operator(setup, kernels::make_kernel(spec, setup.device));
}

}  // namespace

Stage equalize_stage() {
  return {.name = "equalize",
          .summary = "Histogram equalization of luma, for each frame",
          .parameters = {smooth_parameter(0)},
          .create = create_equalize};
}

}  // namespace framepipe::stages
