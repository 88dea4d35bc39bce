#include "kernels/lut/jobs.h"
#include "kernels/runs/launch.cuh"

namespace framepipe {

FRAMEPIPE_CUDA_JOB(ApplyLut);

}  // namespace framepipe
