#include "kernels/common/row_kernel.cuh"
#include "kernels/lut/lut.h"

namespace framepipe::kernels {

FRAMEPIPE_CUDA_ROW_KERNEL(ApplyLut);

}  // namespace framepipe::kernels
