#include "kernels/common/row_kernel.cuh"
#include "kernels/denoise/merge.h"
#include "kernels/denoise/wiener.h"

namespace framepipe::kernels {

FRAMEPIPE_CUDA_ROW_KERNEL(EachTile<AlignTile<std::uint8_t>>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachTile<AlignTile<std::uint16_t>>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachCrew<MeasureNoise>);
FRAMEPIPE_CUDA_ROW_KERNEL(MergeFrames);
FRAMEPIPE_CUDA_ROW_KERNEL(EachTile<FindBandGains<std::uint8_t>>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachTile<FindBandGains<std::uint16_t>>);
FRAMEPIPE_CUDA_ROW_KERNEL(ApplyBandGains);

}  // namespace framepipe::kernels
