#include "kernels/common/row_kernel.cuh"
#include "kernels/tone/smoother.h"

namespace framepipe::kernels {

FRAMEPIPE_CUDA_ROW_KERNEL(EachCrew<SketchCell>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachCrew<MatchScene>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<SmoothEntry>);

}  // namespace framepipe::kernels
