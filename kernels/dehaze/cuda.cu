#include "kernels/common/map_pixels.cuh"
#include "kernels/dehaze/dehaze.h"

namespace framepipe::kernels {

FRAMEPIPE_CUDA_ROW_KERNEL(EachCrew<SummarizeCell>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachCrew<FindAirlight>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachCrew<FindDark>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<RaiseBall>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachCrew<TraceEnvelope>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachCrew<JudgeVeil>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachCrew<GatherTexture>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<SpreadVeil>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<WriteGains>);
FRAMEPIPE_CUDA_ROW_KERNEL(EachItem<MakePatch>);
FRAMEPIPE_CUDA_PIXEL_MAP(DehazePixels);

}  // namespace framepipe::kernels
