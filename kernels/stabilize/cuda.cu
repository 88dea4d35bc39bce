#include "kernels/common/row_kernel.cuh"
#include "kernels/stabilize/warp.h"

namespace framepipe::kernels {

FRAMEPIPE_CUDA_ROW_KERNEL(WarpPlane<std::uint8_t>);
FRAMEPIPE_CUDA_ROW_KERNEL(WarpPlane<std::uint16_t>);

}  // namespace framepipe::kernels
