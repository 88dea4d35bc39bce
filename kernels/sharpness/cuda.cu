#include "kernels/common/row_kernel.cuh"
#include "kernels/sharpness/sharpness.h"

namespace framepipe::kernels {

FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<SumLaplacian>);

}  // namespace framepipe::kernels
