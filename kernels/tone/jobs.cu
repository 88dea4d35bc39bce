#include "kernels/runs/launch.cuh"
#include "kernels/tone/jobs.h"

namespace framepipe {

FRAMEPIPE_CUDA_JOB(EachItem<SketchCell>);
FRAMEPIPE_CUDA_JOB(EachItem<MatchScene>);
FRAMEPIPE_CUDA_JOB(EachItem<SmoothEntry>);

}  // namespace framepipe
