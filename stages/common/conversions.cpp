#include "stages/common/conversions.h"

#include <utility>

#include "kernels/convert/recolor.h"
#include "kernels/convert/samples.h"
#include "stages/common/plane_operators.h"

namespace framepipe::stages {
namespace {

std::unique_ptr<Operator> make_draw(const FrameFormat& from) {
  const Coefficients coefficients = *from.coefficients;
  return make_stateless_operator(
      drawn(from), planes_from(coefficients.planes, from),
      [coefficients](Stream& stream, const Batch& input, const Batch& output, int plane) {
        const Plane& source = input.planes[plane];
        const int levels = coefficients.wavelet_levels;
        const auto low_size = [&](int size) {
          return levels > 0 ? ceil_div(size, 1 << levels) : 0;
        };
        kernels::launch(
            stream, kernels::DrawCoefficients{.source = source,
                                              .target = output.planes[plane],
                                              .max_value = output.format.max_value(),
                                              .low_width = low_size(source.width),
                                              .low_height = low_size(source.height),
                                              .mid = static_cast<float>(output.format.mid_value()),
                                              .gain = coefficients.gain});
      });
}

/// Shows frames stored in `orientation`, and repeats their edges to fill `to`.
std::unique_ptr<Operator> make_move(Orientation orientation, const FrameFormat& to) {
  return make_stateless_operator(
      to, {}, [orientation](Stream& stream, const Batch& input, const Batch& output, int plane) {
        const Plane& source = input.planes[plane];
        const Placement placement = placement_of(orientation);
        const auto coordinate = [](int size, bool reversed, bool follows_x) {
          const int step = reversed ? -1 : 1;
          return kernels::MoveSamples::Coordinate{reversed ? size - 1 : 0, follows_x ? step : 0,
                                                  follows_x ? 0 : step};
        };
        kernels::launch(stream,
                        kernels::MoveSamples{
                            source, output.planes[plane],
                            coordinate(source.width, placement.reverses_x, !placement.swaps_axes),
                            coordinate(source.height, placement.reverses_y, placement.swaps_axes)});
      });
}

/// True if the first plane is the same in this layout as in a planar one.
bool has_plain_first_plane(const FrameFormat& format) {
  if (format.layout == Layout::kSemiPlanar) return format.depth == 8 || format.depth == 16;
  return format.model == ColorModel::kGray && !format.has_alpha;
}

bool changes_samples(const FrameFormat& from, const Operator& op) {
  const OperatorOutput& output = op.outputs().front();
  return output.format.plane_count() != from.plane_count() ||
         output.shared_planes != planes_from(0, from);
}

}  // namespace

std::unique_ptr<Operator> make_recolor(const FrameFormat& from, const FrameFormat& to) {
  const kernels::Recolorer recolorer(from, to);
  PlaneSet shared;
  for (int plane = 0; plane < to.plane_count(); ++plane)
    shared[plane] = recolorer.keeps_plane(plane);
  return make_stateless_operator(
      to, shared, [recolorer](Stream& stream, const Batch& input, const Batch& output, int plane) {
        recolorer.run(stream, input, plane, output.planes[plane]);
      });
}

std::unique_ptr<Operator> make_pack(const FrameFormat& to) {
  return make_stateless_operator(to, PlaneSet().set(0, has_plain_first_plane(to)),
                                 kernels::interleave_plane);
}

std::vector<Conversion> plan_conversions(const FrameFormat& from, const FrameFormat& to) {
  std::vector<Conversion> steps;
  if (from.coefficients && !to.coefficients) steps.push_back({"draw", make_draw(from)});

  FrameFormat planar = to;
  planar.layout = Layout::kPlanar;
  const Orientation turn = from.orientation == to.orientation ? Orientation{} : from.orientation;

  // Colours change before the turn, while chroma still lies where the tags say.
  FrameFormat recolored = planar;
  recolored.width = from.width;
  recolored.height = from.height;
  recolored.orientation = from.orientation;
  if (turn.swaps_axes()) std::swap(recolored.chroma_shift_x, recolored.chroma_shift_y);
  if (auto recolor = make_recolor(drawn(from), recolored); changes_samples(from, *recolor))
    steps.push_back({"color", std::move(recolor)});

  if (turn != Orientation{}) {
    steps.push_back({"turn", make_move(turn, planar)});
  } else if (to.width != from.width || to.height != from.height) {
    steps.push_back({"pad", make_move(turn, planar)});
  }
  if (to.layout != Layout::kPlanar) steps.push_back({"pack", make_pack(to)});
  return steps;
}

}  // namespace framepipe::stages
