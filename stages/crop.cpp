#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "framepipe/error.h"
#include "kernels/common/planes.h"
#include "kernels/convert/color.h"
#include "kernels/convert/samples.h"
#include "stages/common/conversions.h"
#include "stages/common/plane_operators.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

struct CropSpan {
  int start = 0;
  int size = 0;
};

/// One of the stored frame's axes.
struct CropAxis {
  int size = 0;
  int chroma_step = 1;
  bool is_reversed = false;  ///< when shown
  bool shows_as_x = false;
};

/// The part of `axis` that the arguments name in the shown picture.
CropSpan stored_span(const Arguments& arguments, const CropAxis& axis) {
  const std::string start_name = axis.shows_as_x ? "x" : "y";
  const std::string size_name = axis.shows_as_x ? "width" : "height";
  const int start = arguments.integer(start_name);
  const int size =
      arguments.has(size_name) ? arguments.integer(size_name) : std::max(axis.size - start, 1);
  if (start + size > axis.size) {
    throw UsageError(fmt::format("crop {} {} and {} {} reach outside the frame, whose {} is {}",
                                 start_name, start, size_name, size, size_name, axis.size));
  }
  const CropSpan span{axis.is_reversed ? axis.size - start - size : start, size};
  const int end = span.start + span.size;
  if (span.start % axis.chroma_step != 0 || (end % axis.chroma_step != 0 && end != axis.size)) {
    throw UsageError(fmt::format(
        "crop {} {} and {} {} are off the chroma grid: use multiples of {}{}, or put a `format` "
        "stage with yuv444p first",
        start_name, start, size_name, size, axis.chroma_step,
        axis.is_reversed && axis.size % axis.chroma_step != 0 ? " from the far edge" : ""));
  }
  return span;
}

std::unique_ptr<Operator> create_crop(const StageSetup& setup) {
  const FrameFormat& from = setup.input();
  const Placement placement = placement_of(from.orientation);
  const CropSpan x = stored_span(setup.arguments, {from.width, 1 << from.chroma_shift_x,
                                                   placement.reverses_x, !placement.swaps_axes});
  const CropSpan y = stored_span(setup.arguments, {from.height, 1 << from.chroma_shift_y,
                                                   placement.reverses_y, placement.swaps_axes});
  FrameFormat to = from;
  to.width = x.size;
  to.height = y.size;
  if (y.start % 2 != 0 && from.field_order != FieldOrder::kProgressive) {
    to.field_order = from.field_order == FieldOrder::kTopFirst ? FieldOrder::kBottomFirst
                                                               : FieldOrder::kTopFirst;
  }
  if (to == from) return make_identity(from);
  kernels::keep_guessed_matrix(from, to);
  const Region shown{setup.arguments.integer("x"), setup.arguments.integer("y"),
                     placement.swaps_axes ? y.size : x.size,
                     placement.swaps_axes ? x.size : y.size};
  return make_stateless_operator(
      {.format = to, .region = shown},
      [x, y](Stream& stream, const Batch& input, const Batch& output, int plane) {
        const Plane& target = output.planes[plane];
        const Plane part = kernels::region(
            input.planes[plane], x.start >> kernels::shift_x_of(input.format, plane),
            y.start >> kernels::shift_y_of(input.format, plane), target.width, target.height);
        // One launch for the batch, where a GPU would copy a region frame by frame.
        kernels::launch(
            stream, kernels::Interleave{.interleaved = part, .planes = {target}, .splits = true});
      });
}

Parameter crop_parameter(std::string_view name, Value default_value, int min,
                         std::string_view help) {
  return {.name = name,
          .type = ValueType::kInteger,
          .default_value = std::move(default_value),
          .min = static_cast<double>(min),
          .max = kMaxFrameSide,
          .unit = "pixels",
          .help = help};
}

}  // namespace

Stage crop_stage() {
  return {.name = "crop",
          .summary = "Cuts a rectangle out of the picture as it is shown",
          .parameters = {crop_parameter("x", 0.0, 0, "the left edge"),
                         crop_parameter("y", 0.0, 0, "the top edge"),
                         crop_parameter("width", {}, 1, "if not set, up to the frame's right edge"),
                         crop_parameter("height", {}, 1, "if not set, down to the frame's bottom")},
          .create = create_crop};
}

}  // namespace framepipe::stages
