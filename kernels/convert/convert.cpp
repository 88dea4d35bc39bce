#include "kernels/convert/convert.h"

#include <utility>

#include "kernels/convert/jobs.h"
#include "kernels/convert/placement.h"
#include "kernels/convert/recolor.h"
#include "kernels/light_operator.h"

namespace framepipe {
namespace {

std::unique_ptr<Operator> make_draw(const FrameFormat& from) {
  const Coefficients coefficients = *from.coefficients;
  return make_light_operator(
      drawn(from), planes_from(coefficients.planes, from),
      [coefficients](Stream& stream, const Batch& input, const Batch& output, int plane) {
        const Plane& source = input.planes[plane];
        const int levels = coefficients.wavelet_levels;
        const auto low_size = [&](int size) {
          return levels > 0 ? ceil_div(size, 1 << levels) : 0;
        };
        run_job(stream, DrawCoefficients{.source = source,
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
  return make_light_operator(
      to, {}, [orientation](Stream& stream, const Batch& input, const Batch& output, int plane) {
        const Plane& source = input.planes[plane];
        const Placement placement = placement_of(orientation);
        const auto coordinate = [](int size, bool reversed, bool follows_x) {
          const int step = reversed ? -1 : 1;
          return MoveSamples::Coordinate{reversed ? size - 1 : 0, follows_x ? step : 0,
                                         follows_x ? 0 : step};
        };
        run_job(stream,
                MoveSamples{source, output.planes[plane],
                            coordinate(source.width, placement.reverses_x, !placement.swaps_axes),
                            coordinate(source.height, placement.reverses_y, placement.swaps_axes)});
      });
}

/// The job between one plane of an interleaved batch and the planes that it holds.
Interleave interleaving(const Batch& interleaved, int plane, const Batch& planar) {
  const FrameFormat& format = interleaved.format;
  const bool is_packed = format.layout == Layout::kPacked;
  Interleave job{.interleaved = interleaved.planes[plane],
                 .count = is_packed ? planar.format.plane_count() : plane + 1,
                 .shift = is_packed || format.depth == 8 ? 0 : 16 - format.depth};
  for (int k = 0; k < job.count; ++k) job.planes[k] = planar.planes[plane + k];
  return job;
}

/// True if the first plane is the same in this layout as in a planar one.
bool has_plain_first_plane(const FrameFormat& format) {
  if (format.layout == Layout::kSemiPlanar) return format.depth == 8 || format.depth == 16;
  return format.model == ColorModel::kGray && !format.has_alpha;
}

std::unique_ptr<Operator> make_pack(const FrameFormat& to) {
  return make_light_operator(
      to, PlaneSet().set(0, has_plain_first_plane(to)),
      [](Stream& stream, const Batch& input, const Batch& output, int plane) {
        run_job(stream, interleaving(output, plane, input));
      });
}

bool changes_samples(const FrameFormat& from, const Operator& op) {
  const OperatorOutput& output = op.outputs().front();
  return output.format.plane_count() != from.plane_count() ||
         output.shared_planes != planes_from(0, from);
}

}  // namespace

std::vector<Conversion> plan_conversions(const FrameFormat& from, const FrameFormat& to,
                                         Device& /*device*/) {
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

void gather_frames(Stream& stream, const Batch& source, const Batch& target) {
  if (source.format.layout == Layout::kPlanar) {
    stream.copy_batch(source, target);
    return;
  }
  for (int plane = 0; plane < source.format.plane_count(); ++plane) {
    Interleave job = interleaving(source, plane, target);
    job.splits = true;
    run_job(stream, job);
  }
}

}  // namespace framepipe
