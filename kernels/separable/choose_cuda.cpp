#include <algorithm>
#include <utility>

#include "kernels/common/cuda/band_matrix.h"
#include "kernels/convolve/cuda_paths.h"
#include "kernels/separable/cuda_paths.h"

namespace framepipe::kernels {
namespace {

/// The first `split` outputs from one kernel, and the rest from another.
class KernelPair final : public PlaneKernel {
 public:
  KernelPair(std::unique_ptr<PlaneKernel> first, std::unique_ptr<PlaneKernel> rest,
             std::size_t split)
      : first_(std::move(first)), rest_(std::move(rest)), split_(split) {}

  std::size_t scratch_bytes(int frames) const override {
    return std::max(first_->scratch_bytes(frames), rest_->scratch_bytes(frames));
  }

  void run(Stream& stream, const Plane& input, std::span<const Plane> outputs,
           std::byte* scratch) const override {
    first_->run(stream, input, outputs.first(split_), scratch);
    rest_->run(stream, input, outputs.subspan(split_), scratch);
  }

 private:
  std::unique_ptr<PlaneKernel> first_;
  std::unique_ptr<PlaneKernel> rest_;
  std::size_t split_;
};

ConvolveSpec as_convolution(const SeparableSpec& spec) {
  const SeparableTaps& taps = spec.filters[0];
  ConvolveSpec result{.plane = spec.plane,
                      .width = static_cast<int>(taps.x.size()),
                      .height = static_cast<int>(taps.y.size()),
                      .offset = spec.offset};
  for (const double y : taps.y) {
    for (const double x : taps.x) result.weights.push_back(x * y * spec.filter_gain);
  }
  result.weights[result.weights.size() / 2] += spec.input_gain;
  return result;
}

/// True if one two-dimensional pass is faster than two passes through floats, or if only it is
/// accurate enough.
bool suits_one_pass(const SeparableSpec& spec, const GpuTraits& gpu) {
  constexpr std::size_t kMostRowsThatAreFaster = 15;
  if (spec.differences || spec.filters.size() != 1) return false;
  const SeparableTaps& taps = spec.filters[0];
  if (taps.x.size() > kMaxKernelSide || taps.y.size() > kMaxKernelSide) return false;
  if (taps.y.size() <= kMostRowsThatAreFaster && cuda::has_band_path(spec.plane, gpu)) return true;
  // Sharpening, which alone has an input gain, is never steep enough to pay for doubles.
  return spec.input_gain == 0 && cuda::needs_doubles(as_convolution(spec));
}

}  // namespace

std::unique_ptr<PlaneKernel> make_cuda_kernel(const SeparableSpec& spec, CudaDevice& device) {
  // A pyramid's sigmas grow, so those that are too wide for the tensor cores come last.
  const auto unsuited = std::find_if_not(
      spec.filters.begin(), spec.filters.end(),
      [&](const SeparableTaps& taps) { return cuda::suits_tensor_blur(spec, taps, device.gpu()); });
  if (unsuited == spec.filters.end()) return cuda::make_tensor_blur(spec, device);
  if (unsuited == spec.filters.begin()) {
    return suits_one_pass(spec, device.gpu()) ? make_cuda_kernel(as_convolution(spec), device)
                                              : cuda::make_float_separable(spec, device);
  }

  SeparableSpec narrow = spec;
  SeparableSpec wide = spec;
  narrow.filters.assign(spec.filters.begin(), unsuited);
  wide.filters.assign(unsuited, spec.filters.end());
  return std::make_unique<KernelPair>(cuda::make_tensor_blur(narrow, device),
                                      cuda::make_float_separable(wide, device),
                                      narrow.filters.size());
}

}  // namespace framepipe::kernels
