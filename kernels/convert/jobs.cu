#include "kernels/convert/jobs.h"
#include "kernels/runs/launch.cuh"

namespace framepipe {

FRAMEPIPE_CUDA_JOB(MixPlanes);
FRAMEPIPE_CUDA_JOB(DrawCoefficients);
FRAMEPIPE_CUDA_JOB(MoveSamples);
FRAMEPIPE_CUDA_JOB(Interleave);

}  // namespace framepipe
