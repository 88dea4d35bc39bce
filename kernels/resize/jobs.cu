#include "kernels/resize/jobs.h"
#include "kernels/runs/launch.cuh"

namespace framepipe {

FRAMEPIPE_CUDA_JOB(ResampleColumns);
FRAMEPIPE_CUDA_JOB(ResampleRows);

}  // namespace framepipe
