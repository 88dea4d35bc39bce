#include "kernels/common/map_pixels.cuh"
#include "kernels/lut/lut.h"

namespace framepipe::kernels {

FRAMEPIPE_CUDA_PIXEL_MAP(LutPixels);

}  // namespace framepipe::kernels
