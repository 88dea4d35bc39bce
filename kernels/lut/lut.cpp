#include "kernels/lut/lut.h"

namespace framepipe::kernels {

void apply_lut(Stream& stream, const Batch& input, const Batch& output, const LutPixels& map) {
  map_pixels(stream, input, output, map);
}

}  // namespace framepipe::kernels
