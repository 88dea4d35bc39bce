#include "kernels/denoise/temporal.h"

#include <cmath>

#include "kernels/common/planes.h"
#include "kernels/common/row_kernel.h"
#include "kernels/denoise/merge.h"
#include "kernels/denoise/wiener.h"

namespace framepipe::kernels {
namespace {

/// About this many of a neighbour's tiles tell the noise.
constexpr int kTalliedTiles = 4096;

/// A field has every other row, and so aliases far more.
constexpr float kFrameResamplingShare = 0.01F;
constexpr float kFieldResamplingShare = 0.15F;

static_assert(2 * kMaxMergeRadius <= AlignTile<std::uint8_t>::kMaxNeighbours);

}  // namespace

struct TemporalDenoiser::Buffers {
  Plane aligned;
  Plane errors;
  Plane classes;
  Plane merged;
  NoiseTally* tallies;
  Plane gains;
};

TemporalDenoiser::TemporalDenoiser(const FrameFormat& format, const TemporalSpec& spec,
                                   Device& device)
    : format_(format), spec_(spec), table_(upload_lanczos_table(device)) {}

TemporalDenoiser::Buffers TemporalDenoiser::lay_out(Scratch& scratch, int plane, int frames) const {
  const PlaneShape shape = format_.plane_shape(plane);
  const PlaneShape cells{ceil_div(shape.width, kCellSide), ceil_div(shape.height, kCellSide),
                         SampleType::kF32};
  return {.aligned =
              scratch.plane({shape.width, cells.height * kCellSide, shape.type}, 2 * spec_.radius),
          .errors = scratch.plane(cells, 2 * spec_.radius),
          .classes = scratch.plane({ceil_div(shape.width, int{Line::kSize}), cells.height}, 1),
          .merged = scratch.plane(shape, 1),
          .tallies = scratch.array<NoiseTally>(std::size_t{1} * frames * field_count(format_)),
          .gains = scratch.plane(cells, kWienerBands)};
}

std::size_t TemporalDenoiser::scratch_bytes(int frames) const {
  Scratch scratch;
  lay_out(scratch, 0, frames);
  return scratch.used();
}

void TemporalDenoiser::run(Stream& stream, std::span<const Batch> frames, const FramePairs& pairs,
                           const Motion& motion, const Batch& output,
                           std::byte* scratch_memory) const {
  const int fields = field_count(format_);
  for (int plane = 0; plane < spec_.planes; ++plane) {
    Scratch scratch(scratch_memory);
    const Buffers buffers = lay_out(scratch, plane, pairs.count);
    stream.clear(buffers.tallies, sizeof(NoiseTally) * pairs.count * fields);
    for (int frame = 0; frame < pairs.count; ++frame) {
      for (int field = 0; field < fields; ++field)
        denoise(stream, frames, pairs, motion, output, {frame, plane, field}, buffers);
    }
  }
}

void TemporalDenoiser::denoise(Stream& stream, std::span<const Batch> frames,
                               const FramePairs& pairs, const Motion& motion, const Batch& output,
                               Part part, const Buffers& buffers) const {
  const int fields = field_count(format_);
  const auto rows_of = [&](const Plane& plane) { return field_of(plane, part.field, fields); };
  const Plane own = rows_of(frames[pairs.first + part.frame].planes[part.plane]);
  if (own.height == 0) return;
  const int first_pair = part.frame * pairs.neighbours();
  const Extent tiles{buffers.classes.width, ceil_div(own.height, kCellSide), pairs.neighbours()};
  const MergeTask task{.own = own,
                       .aligned = buffers.aligned,
                       .errors = buffers.errors.corner(buffers.errors.width, tiles.height),
                       .classes = buffers.classes,
                       .is_cut = motion.is_cut + first_pair,
                       .tally = buffers.tallies + part.frame * fields + part.field,
                       .depth = format_.depth};
  const double tally_step = std::ceil(std::sqrt(1.0 * tiles.width * tiles.height / kTalliedTiles));
  on_integer_type(own.type, [&](auto sample) {
    AlignTile<decltype(sample)> align{task,
                                      motion.field,
                                      first_pair,
                                      shift_x_of(format_, part.plane),
                                      shift_y_of(format_, part.plane) + fields - 1,
                                      static_cast<int>(tally_step),
                                      fields == 1 ? kFrameResamplingShare : kFieldResamplingShare,
                                      reinterpret_cast<const LanczosTable*>(table_.get())};
    for (int i = 0; i < pairs.neighbours(); ++i) {
      if (const int neighbour = pairs.neighbour_of(first_pair + i); neighbour >= 0)
        align.neighbours[i] = rows_of(frames[neighbour].planes[part.plane]);
    }
    launch_tiles(stream, tiles, align);
  });
  launch_crews(stream, 1, NoiseTally::kClasses,
               MeasureNoise{task, spec_.sigma.value_or(-1), spec_.strength});
  const WienerTask rest{buffers.merged.corner(own.width, own.height),
                        buffers.gains.corner(buffers.gains.width, tiles.height)};
  launch(stream, extent_of(own), MergeFrames{task, rest.source});
  on_integer_type(own.type, [&](auto sample) {
    launch_tiles(stream, {tiles.width, tiles.height, 1},
                 FindBandGains<decltype(sample)>{rest, &task.tally->remaining_variance});
  });
  launch(stream, extent_of(own),
         ApplyBandGains{rest, rows_of(output.planes[part.plane].frame_range(part.frame, 1)),
                        format_.max_value()});
}

}  // namespace framepipe::kernels
