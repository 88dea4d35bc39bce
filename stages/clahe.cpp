#include "kernels/clahe/clahe.h"
#include "stages/common/parameters.h"
#include "stages/common/tone.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

std::unique_ptr<Operator> create_clahe(const StageSetup& setup) {
  const NumberList& tiles = setup.arguments.list("tiles");
  const kernels::ClaheSpec spec{.plane = kernels::plane_traits(setup.input(), 0),
                                .range = setup.input().nominal_range(),
                                .tiles_x = static_cast<int>(tiles[0]),
                                .tiles_y = static_cast<int>(tiles[1]),
                                .clip = setup.arguments.number("clip")};
  return make_tone_operator(setup, kernels::make_kernel(spec, setup.device));
}

}  // namespace

Stage clahe_stage() {
  return {.name = "clahe",
          .summary = "Local contrast: contrast-limited adaptive histogram equalization of luma",
          .parameters = {{.name = "clip",
                          .default_value = 2.0,
                          .min = 0,
                          .max = 256,
                          .help = "limits the gain in contrast; 0 is no limit"},
                         {.name = "tiles",
                          .type = ValueType::kIntegerPair,
                          .default_value = NumberList{8, 8},
                          .min = 1,
                          .max = kernels::kMaxClaheTiles,
                          .help = "tiles across and down, each with its own histogram"},
                         smooth_parameter(0)},
          .create = create_clahe};
}

}  // namespace framepipe::stages
