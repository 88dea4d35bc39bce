#include "kernels/lut/lut.h"

#include "kernels/common/row_kernel.h"

namespace framepipe::kernels {

void launch(Stream& stream, const ApplyLut& kernel) {
  const Plane& luma = kernel.sources[0];
  launch(stream, {luma.width, ceil_div(luma.height, 1 << kernel.shift_y), luma.frames}, kernel);
}

}  // namespace framepipe::kernels
