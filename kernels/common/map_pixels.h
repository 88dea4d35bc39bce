#pragma once

#include <algorithm>

#include "core/batch.h"
#include "kernels/common/math.h"
#include "kernels/common/row_kernel.h"
#include "kernels/convert/color.h"
#include "kernels/convert/regrid.h"

/// A change that needs all of a pixel's planes at once is written as a pixel map:
///
///     struct PixelMap {
///       static constexpr bool kInterpolatesChroma = false;
///       template <int N>
///       FRAMEPIPE_HD void apply(int frame, int y, int x, Pixels<N>& pixels) const;  // on codes
///     };
///
/// Subsampled chroma is averaged on the way out. On the way in it is interpolated, or else
/// repeated, which is quicker and lets chroma that the map does not change come back unblurred.
/// To compile a map for the GPU, name it in FRAMEPIPE_CUDA_PIXEL_MAP in a .cu file beside it.
namespace framepipe::kernels {

/// Neighbouring pixels of a row, plane by plane. Grey has zeros for its second and third planes.
template <int N>
using Pixels = Vec<float, N>[3];

template <int N>
FRAMEPIPE_HD inline void transform(const FloatColorMap& map, Pixels<N>& pixels) {
  FRAMEPIPE_UNROLL
  for (int i = 0; i < N; ++i) {
    const float a = pixels[0][i];
    const float b = pixels[1][i];
    const float c = pixels[2][i];
    FRAMEPIPE_UNROLL_SHORT
    for (int row = 0; row < 3; ++row) pixels[row][i] = map.apply(row, a, b, c);
  }
}

/// A function as straight segments, in the device's memory. Between 0 and 1 they have equal widths,
/// and one more lies beyond each end.
template <int kInnerSegments>
struct Curve {
  static constexpr int kSegments = kInnerSegments + 2;

  /// A whole line, so that a lookup is one load and one multiply-add.
  struct alignas(8) Segment {
    float intercept;
    float slope;
  };

  Segment segments[kSegments];

  /// Sets one segment from `function`, which is only asked for values of 0 to 1.
  template <typename Function>
  FRAMEPIPE_HD void fit(int index, float outer_slope, const Function& function) {
    const float from = saturate(static_cast<float>(index - 1) / kInnerSegments);
    const float to = saturate(static_cast<float>(index) / kInnerSegments);
    const float start = function(from);
    const float slope = to > from ? (function(to) - start) * kInnerSegments : outer_slope;
    segments[index] = {start - slope * from, slope};
  }

  template <int N>
  FRAMEPIPE_HD Vec<float, N> at(const Vec<float, N>& values) const {
    constexpr float kLast = kSegments - 1;
    const auto indices = make_vec<unsigned, N>([&](int i) {
      return nearest_whole(saturate(values[i] * (kInnerSegments / kLast) + 0.5F / kLast) * kLast);
    });
    const auto found = make_vec<Segment, N>([&](int i) { return segments[indices[i]]; });
    return make_vec<float, N>(
        [&](int i) { return found[i].intercept + found[i].slope * values[i]; });
  }
};

/// The row kernel of a pixel map. Its extent is as wide as luma and as high as chroma: a call
/// covers all the luma rows of one chroma row, so chroma is averaged in registers.
template <typename PixelMap>
struct MapPixels {
  static constexpr int kGpuWidth = 4;

  PixelMap map;
  int planes = 3;   ///< 1 for grey
  int shift_x = 0;  ///< of the second and third planes
  int shift_y = 0;
  int max_value = 255;
  Plane sources[3];
  Plane targets[3];

  Extent extent() const {
    return {sources[0].width, ceil_div(sources[0].height, 1 << shift_y), sources[0].frames};
  }

  template <int N>
  FRAMEPIPE_HD void run(int frame, int chroma_y, int x) const {
    Vec<float, N> repeated[2] = {};
    if (planes == 3 && !PixelMap::kInterpolatesChroma) {
      FRAMEPIPE_UNROLL
      for (int k = 0; k < 2; ++k) {
        const Row row(sources[k + 1], frame, chroma_y);
        if (shift_x == 0) repeated[k] = load_repeated<N, 1>(row, x);
        if (shift_x == 1) repeated[k] = load_repeated<N, 2>(row, x);
        if (shift_x == 2) repeated[k] = load_repeated<N, 4>(row, x);
      }
    }
    Vec<float, N> sums[2] = {};
    FRAMEPIPE_KEEP_LOOP
    for (int line = 0; line < 1 << shift_y; ++line) {
      const int y = std::min((chroma_y << shift_y) + line, sources[0].height - 1);
      Pixels<N> pixels = {Row(sources[0], frame, y).load<float, N>(x), repeated[0], repeated[1]};
      if (planes == 3 && PixelMap::kInterpolatesChroma) {
        pixels[1] = Regridded{sources[1], {shift_x}, {shift_y}}.interpolate<N>(frame, y, x);
        pixels[2] = Regridded{sources[2], {shift_x}, {shift_y}}.interpolate<N>(frame, y, x);
      }
      map.apply(frame, y, x, pixels);
      Row(targets[0], frame, y).store_rounded(x, pixels[0], max_value);
      add_scaled(sums[0], 1, pixels[1]);
      add_scaled(sums[1], 1, pixels[2]);
    }
    if (planes == 1) return;
    FRAMEPIPE_UNROLL
    for (int k = 0; k < 2; ++k) {
      const Row row(targets[k + 1], frame, chroma_y);
      if (shift_x == 0) store_mean<N, 1>(row, x, sums[k]);
      if (shift_x == 1) store_mean<N, 2>(row, x, sums[k]);
      if (shift_x == 2) store_mean<N, 4>(row, x, sums[k]);
    }
  }

 private:
  template <int N, int kFactor>
  FRAMEPIPE_HD static Vec<float, N> load_repeated(Row row, int x) {
    const auto coarse = row.load<float, N / kFactor>(x / kFactor);
    Vec<float, N> fine;
    FRAMEPIPE_UNROLL
    for (int i = 0; i < N / kFactor; ++i) {
      FRAMEPIPE_UNROLL_SHORT
      for (int k = 0; k < kFactor; ++k) fine[i * kFactor + k] = coarse[i];
    }
    return fine;
  }

  template <int N, int kFactor>
  FRAMEPIPE_HD void store_mean(Row row, int x, Vec<float, N> sums) const {
    if (const int valid = sources[0].width - x; valid < N) {
      FRAMEPIPE_UNROLL
      for (int i = 1; i < N; ++i) sums[i] = i < valid ? sums[i] : sums[i - 1];
    }
    const float share = 1.0F / static_cast<float>(kFactor << shift_y);
    const auto means = make_vec<float, N / kFactor>([&](int i) {
      float sum = 0;
      FRAMEPIPE_UNROLL_SHORT
      for (int k = 0; k < kFactor; ++k) sum += sums[i * kFactor + k];
      return sum * share;
    });
    row.store_rounded(x / kFactor, means, max_value);
  }
};

/// Defined in map_pixels.cuh.
template <typename PixelMap>
void map_pixels_on(CudaStream& stream, const MapPixels<PixelMap>& kernel);

/// Queues `map` for every pixel. `output` has the size, subsampling and depth of `input`. Alpha is
/// not written.
template <typename PixelMap>
void map_pixels(Stream& stream, const Batch& input, const Batch& output, const PixelMap& map) {
  const FrameFormat& format = input.format;
  MapPixels<PixelMap> kernel{map, format.color_planes(), format.chroma_shift_x,
                             format.chroma_shift_y, format.max_value()};
  std::copy_n(input.planes.begin(), kernel.planes, kernel.sources);
  std::copy_n(output.planes.begin(), kernel.planes, kernel.targets);
  if constexpr (kWithCuda) {
    if (stream.backend() == Backend::kCuda)
      return map_pixels_on(static_cast<CudaStream&>(stream), kernel);
  }
  launch_on(static_cast<CpuStream&>(stream), kernel.extent(), kernel);
}

}  // namespace framepipe::kernels
