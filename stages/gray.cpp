#include "stages/common/conversions.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

std::unique_ptr<Operator> create_gray(const StageSetup& setup) {
  FrameFormat gray = setup.input();
  if (gray.model == ColorModel::kRgb) gray.color.matrix = ColorTags::kBt709;
  gray.model = ColorModel::kGray;
  gray.chroma_shift_x = 0;
  gray.chroma_shift_y = 0;
  return make_recolor(setup.input(), gray);
}

}  // namespace

Stage gray_stage() {
  return {.name = "gray", .summary = "Keeps luma and drops the colour", .create = create_gray};
}

}  // namespace framepipe::stages
