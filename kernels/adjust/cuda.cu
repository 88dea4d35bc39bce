#include "kernels/adjust/adjust.h"
#include "kernels/common/map_pixels.cuh"

namespace framepipe::kernels {

FRAMEPIPE_CUDA_ROW_KERNEL(EachCrew<SurveyCell>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachCrew<ChooseGains>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<FitCurves>);
FRAMEPIPE_CUDA_PIXEL_MAP(AdjustPixels);

}  // namespace framepipe::kernels
