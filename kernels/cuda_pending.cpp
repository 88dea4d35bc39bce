// Stands in for CUDA kernels that are not written yet, so that the rest links.
#include "core/error.h"
#include "kernels/box/box.h"
#include "kernels/clahe/clahe.h"
#include "kernels/convolve/convolve.h"
#include "kernels/denoise/denoise.h"
#include "kernels/dwt/dwt.h"
#include "kernels/equalize/equalize.h"
#include "kernels/separable/separable.h"

namespace framepipe {
#define PENDING(Kernel, Spec)                                          \
  std::unique_ptr<Kernel> make_cuda_kernel(const Spec&, CudaDevice&) { \
    throw Error("no CUDA code yet");                                   \
  }
PENDING(PlaneKernel, SeparableSpec)
PENDING(PlaneKernel, ConvolveSpec)
PENDING(PlaneKernel, BoxSpec)
PENDING(PlaneKernel, DwtSpec)
PENDING(PlaneKernel, InverseDwtSpec)
PENDING(PlaneKernel, DenoiseSpec)
PENDING(ToneKernel, EqualizeSpec)
PENDING(ToneKernel, ClaheSpec)
}  // namespace framepipe
