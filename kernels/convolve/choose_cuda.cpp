#include "kernels/convolve/cuda_paths.h"

namespace framepipe {

std::unique_ptr<PlaneKernel> make_cuda_kernel(const ConvolveSpec& spec, CudaDevice& device) {
  if (auto kernel = cuda::make_tensor_convolution(spec, device)) return kernel;
  return cuda::make_direct_convolution(spec, device);
}

}  // namespace framepipe
