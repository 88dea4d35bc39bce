#include "kernels/convert/interleave.h"

#include "kernels/convert/jobs.h"
#include "kernels/light_operator.h"

namespace framepipe {
namespace {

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

}  // namespace

std::unique_ptr<Operator> make_pack(const FrameFormat& to) {
  return make_light_operator(
      to, PlaneSet().set(0, has_plain_first_plane(to)),
      [](Stream& stream, const Batch& input, const Batch& output, int plane) {
        run_job(stream, interleaving(output, plane, input));
      });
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
