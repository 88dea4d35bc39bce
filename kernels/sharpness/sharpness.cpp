#include "kernels/sharpness/sharpness.h"

#include <bit>

#include "kernels/common/row_kernel.h"
#include "kernels/common/scratch.h"
#include "kernels/convert/recolor.h"

namespace framepipe {
namespace {

constexpr int kCoarseShift = 2;
constexpr int kCoarseDepth = 16;

SumLaplacian lay_out_sums(Scratch& scratch, PlaneShape coarse, int frames) {
  SumLaplacian task{scratch.plane(coarse, frames)};
  task.strips = scratch.array<Moments>(std::size_t{1} * task.strips_per_frame() * frames);
  return task;
}

double variance_of(std::span<const Moments> strips, double samples) {
  Moments total;
  for (const Moments& strip : strips) {
    total.sum += strip.sum;
    total.squares += strip.squares;
  }
  const double mean = static_cast<double>(total.sum) / samples;
  return static_cast<double>(total.squares) / samples - mean * mean;
}

}  // namespace

SharpnessMeter::SharpnessMeter(const FrameFormat& format, Device& device)
    : coarse_{ceil_div(format.width, 1 << kCoarseShift), ceil_div(format.height, 1 << kCoarseShift),
              SampleType::kU16},
      host_pool_(device.make_pool(MemorySpace::kHost)),
      sums_have_arrived_(device.make_event()) {}

std::size_t SharpnessMeter::scratch_bytes(int frames) const {
  Scratch scratch;
  lay_out_sums(scratch, coarse_, frames);
  return scratch.used();
}

std::vector<double> SharpnessMeter::measure(Stream& stream, const Batch& batch,
                                            std::byte* scratch_memory) {
  Scratch scratch(scratch_memory);
  const SumLaplacian task = lay_out_sums(scratch, coarse_, batch.size());
  const std::size_t strips = task.strips_per_frame();
  launch(stream, luma_mix(batch, task.plane, kCoarseDepth, kCoarseShift));
  launch_each(stream, batch.size(), task.strips_per_frame(), task);

  const std::size_t bytes = strips * batch.size() * sizeof(Moments);
  const Buffer sums = host_pool_.acquire(std::bit_ceil(bytes));  // few sizes, however batches vary
  stream.copy_bytes(task.strips, sums.get(), bytes);
  stream.record(*sums_have_arrived_);
  sums_have_arrived_->synchronize();

  constexpr double kCodeValue = 1 << (kCoarseDepth - 8);
  std::vector<double> scores(batch.size());
  for (int frame = 0; frame < batch.size(); ++frame) {
    const Moments* first = reinterpret_cast<const Moments*>(sums.get()) + frame * strips;
    scores[frame] = variance_of({first, strips}, 1.0 * coarse_.width * coarse_.height) /
                    (kCodeValue * kCodeValue);
  }
  return scores;
}

}  // namespace framepipe
