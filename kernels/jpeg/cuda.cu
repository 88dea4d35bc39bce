#include "kernels/common/row_kernel.cuh"
#include "kernels/jpeg/chunks.h"

namespace framepipe::kernels {

FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<jpeg::SurveyChunk>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<jpeg::DecodeChunk>);

}  // namespace framepipe::kernels
