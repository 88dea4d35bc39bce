#include "kernels/convert/samples.h"

#include "kernels/common/row_kernel.h"

namespace framepipe::kernels {
namespace {

/// The kernel between one plane of an interleaved batch and the planes that it holds.
Interleave interleaving(const Batch& interleaved, int plane, const Batch& planar) {
  const FrameFormat& format = interleaved.format;
  const bool is_packed = format.layout == Layout::kPacked;
  Interleave kernel{.interleaved = interleaved.planes[plane],
                    .count = is_packed ? planar.format.plane_count() : plane + 1,
                    .shift = is_packed || format.depth == 8 ? 0 : 16 - format.depth};
  for (int k = 0; k < kernel.count; ++k) kernel.planes[k] = planar.planes[plane + k];
  return kernel;
}

}  // namespace

void launch(Stream& stream, const MixPlanes& kernel) {
  if (kernel.sources[0].x_step.shift < 0) {
    launch(stream, extent_of(kernel.target), Mix<true>{kernel});
  } else {
    launch(stream, extent_of(kernel.target), Mix<false>{kernel});
  }
}

void launch(Stream& stream, const DrawCoefficients& kernel) {
  launch(stream, extent_of(kernel.target), kernel);
}

void launch(Stream& stream, const MoveSamples& kernel) {
  launch(stream, extent_of(kernel.target), kernel);
}

void launch(Stream& stream, const Interleave& kernel) {
  if (kernel.interleaved.type == SampleType::kF32) {
    launch(stream, extent_of(kernel.interleaved), InterleaveFloats{kernel});
  } else {
    launch(stream, extent_of(kernel.planes[0]), kernel);
  }
}

void interleave_plane(Stream& stream, const Batch& planar, const Batch& interleaved, int plane) {
  launch(stream, interleaving(interleaved, plane, planar));
}

void gather_frames(Stream& stream, const Batch& source, const Batch& target) {
  if (source.format.layout == Layout::kPlanar) {
    stream.copy_batch(source, target);
    return;
  }
  for (int plane = 0; plane < source.format.plane_count(); ++plane) {
    Interleave kernel = interleaving(source, plane, target);
    kernel.splits = true;
    launch(stream, kernel);
  }
}

}  // namespace framepipe::kernels
