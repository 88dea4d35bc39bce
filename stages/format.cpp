#include <fmt/core.h>

#include "core/text.h"
#include "framepipe/error.h"
#include "kernels/convert/color.h"
#include "stages/common/conversions.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

/// The matrix that goes with the primaries of RGB, or else with its size.
int matrix_for_rgb(const FrameFormat& rgb) {
  constexpr int kBt2020 = 9;  // as primaries and as a matrix
  const int primaries = rgb.color.primaries;
  return primaries == ColorTags::kBt709 || primaries == kBt2020 ? primaries
                                                                : kernels::effective_matrix(rgb);
}

FrameFormat reformatted(const FrameFormat& from, const Arguments& arguments) {
  std::string name = text::lower_case(arguments.text("pixel_format"));
  const bool asks_full_range = name.starts_with("yuvj");
  if (asks_full_range) name.erase(3, 1);
  std::optional<FrameFormat> to = with_pixel_format(from, name);
  if (!to) {
    throw UsageError(fmt::format(
        "pixel_format '{}' is not known. Use yuv420p, yuv422p, yuv444p, yuva444p or gray, with any "
        "depth from 9 to 16 after it (yuv422p10); or rgb24, rgb48, rgba or rgba64",
        text::excerpt(arguments.text("pixel_format"))));
  }
  if (to->model == ColorModel::kRgb && from.model != ColorModel::kRgb) {
    to->color.matrix = ColorTags::kRgbMatrix;
    to->color.chroma_location = 0;
    to->color.full_range = true;
  } else if (from.model == ColorModel::kRgb && to->model == ColorModel::kYuv) {
    to->color.matrix = matrix_for_rgb(from);
    to->color.full_range = false;
  } else if (from.model == ColorModel::kRgb && to->model == ColorModel::kGray) {
    to->color.matrix = ColorTags::kBt709;
  }
  if (asks_full_range) to->color.full_range = true;
  return *to;
}

StageOutput check_format(const Arguments& arguments) {
  reformatted({}, arguments);
  return StageOutput::kSamples;
}

std::unique_ptr<Operator> create_format(const StageSetup& setup) {
  return make_recolor(setup.input(), reformatted(setup.input(), setup.arguments));
}

}  // namespace

Stage format_stage() {
  return {
      .name = "format",
      .summary = "Converts depth, subsampling or colour model, by the frame's matrix and range",
      .parameters = {{.name = "pixel_format",
                      .type = ValueType::kText,
                      .required = true,
                      .help = "FFmpeg's name for it, such as yuv420p, yuv422p10, gray or rgb24. "
                              "RGB becomes limited-range YUV; yuvj420p asks for full range"}},
      .check = check_format,
      .create = create_format};
}

}  // namespace framepipe::stages
