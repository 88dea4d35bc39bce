#include "kernels/convert/jobs.h"
#include "kernels/runs/launch.cuh"

namespace framepipe {

FRAMEPIPE_CUDA_JOB(Mix<false>);
FRAMEPIPE_CUDA_JOB(Mix<true>);
FRAMEPIPE_CUDA_JOB(DrawCoefficients);
FRAMEPIPE_CUDA_JOB(MoveSamples);
FRAMEPIPE_CUDA_JOB(Interleave);
FRAMEPIPE_CUDA_JOB(InterleaveFloats);

}  // namespace framepipe
