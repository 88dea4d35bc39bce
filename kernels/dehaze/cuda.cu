#include "kernels/common/map_pixels.cuh"
#include "kernels/dehaze/dehaze.h"

namespace framepipe::kernels {

FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<SummarizeCell>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<FindAirlight>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<FindDark>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<RaiseBall>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<TraceEnvelope>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<JudgeVeil>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<GatherTexture>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<SpreadVeil>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<WriteGains>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<MakePatch>);
FRAMEPIPE_CUDA_PIXEL_MAP(DehazePixels);

}  // namespace framepipe::kernels
