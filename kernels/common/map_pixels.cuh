#pragma once

#include <cstdint>

#include "kernels/common/map_pixels.h"
#include "kernels/common/planes.h"
#include "kernels/common/row_kernel.cuh"

namespace framepipe::kernels {

/// MapPixels for what cameras record: 4:2:0 with even sides. A thread takes two rows of eight
/// pixels in four loads, and works through them in squares of 2x2, which share their chroma's
/// arithmetic and need few registers. It tests no edges, since rows are padded.
template <typename PixelMap, typename Sample>
struct Map420 {
  static constexpr int kGpuWidth = 8;

  MapPixels<PixelMap> general;

  template <int N>
  FRAMEPIPE_HD void run(int frame, int chroma_y, int x) const {
    const int y = 2 * chroma_y;
    StoredVec<Sample, N> luma[2];
    StoredVec<Sample, N / 2> chroma[2];
    FRAMEPIPE_UNROLL
    for (int k = 0; k < 2; ++k) {
      luma[k] = at<N>(general.sources[0], frame, y + k, x);
      chroma[k] = at<N / 2>(general.sources[k + 1], frame, chroma_y, x / 2);
    }
    FRAMEPIPE_UNROLL
    for (int square = 0; square < N / 2; ++square) {
      const auto u = static_cast<float>(chroma[0].sample[square]);
      const auto v = static_cast<float>(chroma[1].sample[square]);
      float sums[2] = {};
      FRAMEPIPE_UNROLL
      for (int line = 0; line < 2; ++line) {
        Sample* pair = luma[line].sample + 2 * square;
        Pixels<2> pixels = {make_vec<float, 2>([&](int i) { return pair[i]; }), {{u, u}}, {{v, v}}};
        general.map.apply(frame, y + line, x + 2 * square, pixels);
        FRAMEPIPE_UNROLL
        for (int k = 0; k < 2; ++k) {
          pair[k] = rounded(pixels[0][k]);
          sums[k] += pixels[k + 1][0] + pixels[k + 1][1];
        }
      }
      chroma[0].sample[square] = rounded(sums[0] / 4);
      chroma[1].sample[square] = rounded(sums[1] / 4);
    }
    FRAMEPIPE_UNROLL
    for (int k = 0; k < 2; ++k) {
      at<N>(general.targets[0], frame, y + k, x) = luma[k];
      at<N / 2>(general.targets[k + 1], frame, chroma_y, x / 2) = chroma[k];
    }
  }

 private:
  template <int N>
  FRAMEPIPE_HD static StoredVec<Sample, N>& at(const Plane& plane, int frame, int y, int x) {
    return *reinterpret_cast<StoredVec<Sample, N>*>(plane.row<Sample>(frame, y) + x);
  }

  FRAMEPIPE_HD Sample rounded(float value) const {
    return static_cast<Sample>(to_code(value, general.max_value));
  }
};

template <typename PixelMap>
void map_pixels_on(CudaStream& stream, const MapPixels<PixelMap>& kernel) {
  if constexpr (!PixelMap::kInterpolatesChroma) {
    const Plane& luma = kernel.sources[0];
    if (kernel.shift_x == 1 && kernel.shift_y == 1 && luma.width % 2 == 0 && luma.height % 2 == 0) {
      return on_integer_type(luma.type, [&](auto sample) {
        launch_on(stream, kernel.extent(), Map420<PixelMap, decltype(sample)>{kernel});
      });
    }
  }
  launch_on(stream, kernel.extent(), kernel);
}

}  // namespace framepipe::kernels

/// Compiles a pixel map for the GPU. Goes within namespace framepipe::kernels.
#define FRAMEPIPE_CUDA_PIXEL_MAP(PixelMap) \
  template void map_pixels_on(CudaStream&, const MapPixels<PixelMap>&)
