#include "kernels/common/cpu/work.h"
#include "kernels/dwt/cpu_level.h"

namespace framepipe::kernels {
namespace {

/// Frames go one at a time, so that each LL is still in the cache for the next level.
class CpuDwtKernel final : public PlaneKernel {
 public:
  CpuDwtKernel(const DwtSpec& spec, bool inverse) : spec_(spec), inverse_(inverse) {}

  std::size_t scratch_bytes(int /*frames*/) const override { return wavelet_scratch_bytes(spec_); }

  void run(Stream& stream, const Plane& input, std::span<const Plane> outputs,
           std::byte* scratch) const override {
    ThreadPool& threads = threads_of(stream);
    for (int frame = 0; frame < input.frames; ++frame) {
      const Plane from = input.frame_range(frame, 1);
      const Plane to = outputs[0].frame_range(frame, 1);
      if (inverse_) {
        const std::vector<WaveletLevel> levels = wavelet_levels(spec_, to, from, scratch);
        for (int i = spec_.levels - 1; i >= 0; --i)
          merge_level(threads, levels[i], {}, spec_.plane.max_value());
      } else {
        for (const WaveletLevel& level : wavelet_levels(spec_, from, to, scratch))
          split_level(threads, level, nullptr);
      }
    }
  }

 private:
  DwtSpec spec_;
  bool inverse_;
};

}  // namespace

std::vector<WaveletLevel> wavelet_levels(const DwtSpec& spec, const Plane& samples,
                                         const Plane& coefficients, std::byte* scratch) {
  std::vector<WaveletLevel> levels;
  Plane whole = samples;
  for (int i = 1; i < spec.levels; ++i) {
    const Plane low = stack_at(scratch, low_band(spec.plane.shape, i), 1);
    scratch += low.frame_stride;
    levels.push_back({spec.wavelet, whole, coefficients, low});
    whole = low;
  }
  levels.push_back({spec.wavelet, whole, coefficients, coefficients});
  return levels;
}

std::size_t wavelet_scratch_bytes(const DwtSpec& spec) {
  std::size_t bytes = 0;
  for (int i = 1; i < spec.levels; ++i) bytes += stacked_bytes(low_band(spec.plane.shape, i), 1);
  return bytes;
}

std::unique_ptr<PlaneKernel> make_cpu_kernel(const DwtSpec& spec) {
  return std::make_unique<CpuDwtKernel>(spec, false);
}

std::unique_ptr<PlaneKernel> make_cpu_kernel(const InverseDwtSpec& spec) {
  return std::make_unique<CpuDwtKernel>(spec.forward, true);
}

}  // namespace framepipe::kernels
