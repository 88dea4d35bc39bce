#include <vector>

#include "kernels/convert/color.h"
#include "kernels/lut/lut.h"
#include "stages/common/conversions.h"
#include "stages/common/cube.h"
#include "stages/common/plane_operators.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

FrameFormat graded_format(const StageSetup& setup) {
  return setup.arguments.text("output") == "same" ? setup.input() : tagged_bt709(setup.input());
}

class LutOperator final : public Operator {
 public:
  explicit LutOperator(const StageSetup& setup)
      : Operator({{graded_format(setup), alpha_plane(setup.input())}}) {
    const Cube cube = read_cube(setup.arguments.text("file"));
    map_ = {.to_rgb = kernels::rgb_from_codes(setup.input()).to_floats(),
            .to_codes = kernels::codes_from_rgb(outputs().front().format).to_floats(),
            .curves = upload(cube.curves, setup.device),
            .lattice = upload(cube.lattice, setup.device)};
  }

  void run(const Work& work) override {
    kernels::apply_lut(work.stream, work.inputs.front(), work.outputs.front(), map_);
  }

 private:
  kernels::LutTable upload(const CubeTable& table, Device& device) {
    if (table.size == 0) return {};
    tables_.push_back(device.upload<kernels::LutColor>(table.colors));
    kernels::LutTable uploaded{reinterpret_cast<const kernels::LutColor*>(tables_.back().get()),
                               table.size};
    for (int c = 0; c < 3; ++c) {
      const double scale = (table.size - 1) / (table.domain_max[c] - table.domain_min[c]);
      uploaded.scale[c] = static_cast<float>(scale);
      uploaded.offset[c] = static_cast<float>(-table.domain_min[c] * scale);
    }
    return uploaded;
  }

  std::vector<Buffer> tables_;
  kernels::LutPixels map_;
};

StageOutput check_lut(const Arguments& arguments) {
  if (arguments.has("file")) read_cube(arguments.text("file"));
  return StageOutput::kSamples;
}

std::unique_ptr<Operator> create_lut(const StageSetup& setup) {
  return setup.arguments.has("file") ? create_operator<LutOperator>(setup)
                                     : make_identity(setup.input());
}

}  // namespace

Stage lut_stage() {
  return {.name = "lut",
          .summary = "Grades colour by a 1D or 3D lookup table",
          .parameters = {{.name = "file",
                          .type = ValueType::kPath,
                          .help = "a .cube file of up to 129 points a side (1D: 65536); with none, "
                                  "nothing changes"},
                         {.name = "output",
                          .type = ValueType::kChoice,
                          .default_value = std::string("bt709"),
                          .choices = {"bt709", "same"},
                          .help = "bt709 tags the result so and drops HDR metadata; same keeps the "
                                  "input's tags"}},
          .check = check_lut,
          .create = create_lut};
}

}  // namespace framepipe::stages
