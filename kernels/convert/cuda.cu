#include "kernels/common/row_kernel.cuh"
#include "kernels/convert/samples.h"

namespace framepipe::kernels {

FRAMEPIPE_CUDA_ROW_KERNEL(Mix<false>);
FRAMEPIPE_CUDA_ROW_KERNEL(Mix<true>);
FRAMEPIPE_CUDA_ROW_KERNEL(DrawCoefficients);
FRAMEPIPE_CUDA_ROW_KERNEL(MoveSamples);
FRAMEPIPE_CUDA_ROW_KERNEL(Interleave);
FRAMEPIPE_CUDA_ROW_KERNEL(InterleaveFloats);

}  // namespace framepipe::kernels
