#include "kernels/common/row_kernel.cuh"
#include "kernels/tone/smoother.h"

namespace framepipe::kernels {

FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<SketchCell>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<MatchScene>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<SmoothEntry>);

}  // namespace framepipe::kernels
