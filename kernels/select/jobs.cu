#include "kernels/runs/launch.cuh"
#include "kernels/select/jobs.h"

namespace framepipe {

FRAMEPIPE_CUDA_JOB(EachItem<SumLaplacian>);

}  // namespace framepipe
