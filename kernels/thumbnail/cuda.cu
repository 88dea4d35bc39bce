#include "kernels/common/row_kernel.cuh"
#include "kernels/thumbnail/thumbnail.h"

namespace framepipe::kernels {

FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<SampleSpot>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachCrew<FindBars>);

}  // namespace framepipe::kernels
