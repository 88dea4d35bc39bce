#include "kernels/common/row_kernel.cuh"
#include "kernels/resize/resampler.h"

namespace framepipe::kernels {

FRAMEPIPE_CUDA_ROW_KERNEL(ResampleColumns);
FRAMEPIPE_CUDA_ROW_KERNEL(ResampleRows);

}  // namespace framepipe::kernels
