#include <algorithm>

#include "kernels/box/box.h"
#include "kernels/common/planes.h"
#include "stages/common/parameters.h"
#include "stages/common/plane_operators.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

std::unique_ptr<Operator> create_box(const StageSetup& setup) {
  const FrameFormat& format = setup.input();
  const Arguments& arguments = setup.arguments;
  const int radius = arguments.integer("radius");
  const auto make = [&](int plane) {
    const kernels::BoxSpec spec{kernels::plane_traits(format, plane, chosen_border(arguments)),
                                radius >> kernels::shift_x_of(format, plane),
                                radius >> kernels::shift_y_of(format, plane)};
    return kernels::make_kernel(spec, setup.device);
  };
  // Chroma whose window has shrunk to one sample is shared.
  const bool reaches_chroma = radius >> std::min(format.chroma_shift_x, format.chroma_shift_y) > 0;
  return make_filter(format, {format, reaches_chroma ? chosen_planes(setup) : 1, make},
                     arguments.integer("iterations"));
}

}  // namespace

Stage box_stage() {
  return {.name = "box",
          .summary = "Mean of a square window, by running sums",
          .parameters = {{.name = "radius",
                          .type = ValueType::kInteger,
                          .default_value = 1.0,
                          .min = 1,
                          .max = kernels::kMaxBoxRadius,
                          .unit = "pixels",
                          .help = "how far the window reaches each way"},
                         iterations_parameter(),
                         planes_parameter(),
                         border_parameter()},
          .create = create_box};
}

}  // namespace framepipe::stages
