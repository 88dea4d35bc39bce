#include "kernels/common/row_kernel.cuh"
#include "kernels/motion/camera.h"
#include "kernels/motion/search.h"

namespace framepipe::kernels {

FRAMEPIPE_CUDA_ROW_KERNEL(ReduceLevel<1>);
FRAMEPIPE_CUDA_ROW_KERNEL(ReduceLevel<2>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachCrew<ScoreShift>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachCrew<ChooseShift>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachTile<MatchBlock>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachCrew<FindCut>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<GatherVotes>);

}  // namespace framepipe::kernels
