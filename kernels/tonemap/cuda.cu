#include "kernels/common/map_pixels.cuh"
#include "kernels/tonemap/tonemap.h"

namespace framepipe::kernels {

FRAMEPIPE_CUDA_PIXEL_MAP(TonemapPixels);

}  // namespace framepipe::kernels
