#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "framepipe/error.h"
#include "kernels/common/planes.h"
#include "kernels/convert/samples.h"
#include "kernels/resize/resampler.h"
#include "stages/stage.h"

namespace framepipe::stages {
namespace {

/// Where the tiles lie along one axis, in luma samples: on the chroma grid, and centred.
struct TileAxis {
  int size = 0;
  int margin = 0;

  TileAxis(int frame_size, int tiles, int shrink, int chroma_shift)
      : size(shrink == 1 ? frame_size : frame_size / shrink >> chroma_shift << chroma_shift),
        margin((frame_size - tiles * size) / 2 >> chroma_shift << chroma_shift) {}

  int start_of(int tile) const { return margin + tile * size; }
};

int mosaic_columns(const StageSetup& setup) {
  if (setup.arguments.has("columns")) return setup.arguments.integer("columns");
  return static_cast<int>(std::ceil(std::sqrt(setup.inputs.size())));
}

class MosaicOperator final : public Operator {
 public:
  explicit MosaicOperator(const StageSetup& setup)
      : Operator({{.format = setup.input(),
                   .is_one_view = setup.inputs.size() == 1 && mosaic_columns(setup) == 1}}),
        columns_(mosaic_columns(setup)),
        rows_(ceil_div(static_cast<int>(setup.inputs.size()), columns_)),
        x_(format().width, columns_, std::max(columns_, rows_), format().chroma_shift_x),
        y_(format().height, rows_, std::max(columns_, rows_), format().chroma_shift_y) {
    if (x_.size == 0 || y_.size == 0) {
      throw UsageError(fmt::format("a frame of {}x{} is too small for a mosaic of {} by {} levels",
                                   format().width, format().height, columns_, rows_));
    }
    for (const FrameFormat& level : setup.inputs)
      resamplers_.emplace_back(level, x_.size, y_.size, setup.device);
  }

  std::size_t scratch_bytes(int frames) const override {
    std::size_t bytes = 0;
    for (const kernels::Resampler& resampler : resamplers_)
      bytes = std::max(bytes, resampler.scratch_bytes(frames));
    return bytes;
  }

  void run(const Work& work) override {
    for (int plane = 0; plane < format().plane_count(); ++plane) {
      const Plane& sheet = work.outputs.front().planes[plane];
      kernels::launch(work.stream, kernels::MixPlanes{sheet, format().max_value(),
                                                      static_cast<float>(black(plane))});
      const int step_x = 1 << kernels::shift_x_of(format(), plane);
      const int step_y = 1 << kernels::shift_y_of(format(), plane);
      for (int level = 0; level < std::ssize(resamplers_); ++level) {
        const Plane tile = kernels::region(sheet, x_.start_of(level % columns_) / step_x,
                                           y_.start_of(level / columns_) / step_y,
                                           ceil_div(x_.size, step_x), ceil_div(y_.size, step_y));
        resamplers_[level].run(work.stream, plane, work.inputs[level].planes[plane], tile,
                               work.scratch);
      }
    }
  }

 private:
  const FrameFormat& format() const { return outputs().front().format; }

  /// The value of opaque black.
  int black(int plane) const {
    if (plane >= format().color_planes()) return format().max_value();
    return format().is_chroma(plane) ? format().mid_value() : format().nominal_range().lo;
  }

  int columns_;
  int rows_;
  TileAxis x_;
  TileAxis y_;
  std::vector<kernels::Resampler> resamplers_;
};

}  // namespace

Stage mosaic_stage() {
  return {.name = "mosaic",
          .summary = "Joins the levels into one grid, the size of level 0; tiles keep their shape",
          .parameters = {{.name = "columns",
                          .type = ValueType::kInteger,
                          .min = 1,
                          .max = 64,
                          .help = "tiles in each row; if not set, the grid is close to square"}},
          .levels = LevelRole::kJoins,
          .input = StageInput::kDrawn,
          .create = create_operator<MosaicOperator>};
}

}  // namespace framepipe::stages
