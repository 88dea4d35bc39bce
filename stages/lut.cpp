#include <vector>

#include "kernels/convert/color.h"
#include "kernels/lut/lut.h"
#include "stages/common/cube.h"
#include "stages/common/plane_operators.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

FrameFormat graded_format(const StageSetup& setup) {
  FrameFormat format = setup.input();
  if (setup.arguments.text("output") == "same") return format;
  format.color.primaries = ColorTags::kBt709;
  format.color.transfer = ColorTags::kBt709;
  if (format.model != ColorModel::kRgb) format.color.matrix = ColorTags::kBt709;
  return format;
}

kernels::FloatColorMap to_floats(const kernels::ColorMap& map) {
  kernels::FloatColorMap floats;
  for (int row = 0; row < 3; ++row) {
    for (int k = 0; k < 4; ++k) floats.rows[row][k] = static_cast<float>(map.rows[row][k]);
  }
  return floats;
}

class LutOperator final : public Operator {
 public:
  explicit LutOperator(const StageSetup& setup)
      : Operator(
            {{graded_format(setup), planes_from(setup.input().color_planes(), setup.input())}}) {
    const FrameFormat& from = setup.input();
    const Cube cube = read_cube(setup.arguments.text("file"));
    kernel_ = {.planes = from.color_planes(),
               .shift_x = from.chroma_shift_x,
               .shift_y = from.chroma_shift_y,
               .max_value = from.max_value(),
               .to_rgb = to_floats(kernels::rgb_from_codes(from)),
               .to_codes = to_floats(kernels::codes_from_rgb(outputs().front().format)),
               .curves = upload(cube.curves, setup.device),
               .lattice = upload(cube.lattice, setup.device)};
  }

  void run(const Work& work) override {
    kernels::ApplyLut kernel = kernel_;
    for (int plane = 0; plane < kernel.planes; ++plane) {
      kernel.sources[plane] = work.inputs.front().planes[plane];
      kernel.targets[plane] = work.outputs.front().planes[plane];
    }
    kernels::launch(work.stream, kernel);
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
  kernels::ApplyLut kernel_;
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
