#include "kernels/sharpness/sharpness.h"

#include <span>

#include "kernels/common/row_kernel.h"
#include "kernels/convert/recolor.h"

namespace framepipe::kernels {
namespace {

constexpr int kCoarseShift = 2;
constexpr int kCoarseDepth = 16;

}  // namespace

SharpnessKernel::SharpnessKernel(const FrameFormat& format)
    : coarse_{ceil_div(format.width, 1 << kCoarseShift), ceil_div(format.height, 1 << kCoarseShift),
              SampleType::kU16} {}

std::size_t SharpnessKernel::strips_per_frame() const {
  return SumLaplacian{stack_at(nullptr, coarse_, 1)}.strips_per_frame();
}

void SharpnessKernel::run(Stream& stream, const Batch& batch, std::byte* sums,
                          std::byte* scratch) const {
  const SumLaplacian task{stack_at(scratch, coarse_, batch.size()),
                          reinterpret_cast<Moments*>(sums)};
  launch(stream, luma_mix(batch, task.plane, kCoarseDepth, kCoarseShift));
  launch_each(stream, batch.size(), task.strips_per_frame(), task);
}

double SharpnessKernel::score(const std::byte* sums) const {
  Moments total;
  for (const Moments& strip :
       std::span(reinterpret_cast<const Moments*>(sums), strips_per_frame())) {
    total.sum += strip.sum;
    total.squares += strip.squares;
  }
  constexpr double kCodeValue = 1 << (kCoarseDepth - 8);
  const double samples = 1.0 * coarse_.width * coarse_.height;
  const double mean = static_cast<double>(total.sum) / samples;
  const double variance = static_cast<double>(total.squares) / samples - mean * mean;
  return variance / (kCodeValue * kCodeValue);
}

}  // namespace framepipe::kernels
