#pragma once

#include "kernels/separable/separable.h"

namespace framepipe::kernels::cuda {

/// True if `taps` is a blur that the tensor cores can do, for this plane, within half a code value.
bool suits_tensor_blur(const SeparableSpec& spec, const SeparableTaps& taps, const GpuTraits& gpu);

/// Every filter of `spec` must pass `suits_tensor_blur`.
std::unique_ptr<PlaneKernel> make_tensor_blur(const SeparableSpec& spec, CudaDevice& device);

/// The fallback, which takes any filter, depth and device.
std::unique_ptr<PlaneKernel> make_float_separable(const SeparableSpec& spec, CudaDevice& device);

}  // namespace framepipe::kernels::cuda
