#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/tone/tone_kernel.h"

namespace framepipe::kernels {

inline constexpr int kMaxClaheTiles = 64;  ///< along an axis

/// Contrast-limited adaptive equalization, by OpenCV's rules, over `range`.
///
/// A sample, clamped to the range, falls in bin `(sample - lo) >> bin_shift`. A frame has a table
/// of kTableSize entries for each tile, row after row; entries past the last bin repeat it. A deep
/// sample takes its bin's entry plus the share of the step to the next that its low bits give. The
/// four nearest tiles' results are blended at `x / tile_width - 0.5`.
struct ClaheSpec {
  static constexpr int kTableSize = 256;

  PlaneTraits plane;
  CodeRange range;
  int tiles_x = 8;
  int tiles_y = 8;
  double clip = 2;  ///< 0 is no limit

  FRAMEPIPE_HD int bin_shift() const { return plane.depth - 8; }
  FRAMEPIPE_HD int bins() const { return ((range.hi - range.lo) >> bin_shift()) + 1; }

  /// If the tiles do not divide the plane evenly along either axis, OpenCV extends both axes by
  /// reflection. Each tile grows by at most one sample.
  FRAMEPIPE_HD int padding() const {
    return plane.shape.width % tiles_x != 0 || plane.shape.height % tiles_y != 0 ? 1 : 0;
  }
  FRAMEPIPE_HD int tile_width() const { return plane.shape.width / tiles_x + padding(); }
  FRAMEPIPE_HD int tile_height() const { return plane.shape.height / tiles_y + padding(); }
  FRAMEPIPE_HD int tile_area() const { return tile_width() * tile_height(); }

  /// The most that a bin may hold.
  FRAMEPIPE_HD int bin_limit() const {
    const double area = tile_area();
    return static_cast<int>(clip > 0 ? std::clamp(clip * area / bins(), 1.0, area) : area);
  }

  /// How many of the `excess` counts that clipping removed are handed back to `bin`. Every bin gets
  /// an equal share, and the remainder goes one each to evenly spaced bins, from the first.
  FRAMEPIPE_HD int share_of_excess(int bin, int excess) const {
    const int remainder = excess % bins();
    const int step = remainder > 0 ? bins() / remainder : 1;
    return excess / bins() + (bin % step == 0 && bin / step < remainder ? 1 : 0);
  }

  /// The table entry for a bin. `at_most` is the sum of the clipped counts up to and including it.
  FRAMEPIPE_HD int table_entry(int at_most) const {
    const float scale = static_cast<float>(range.hi - range.lo) / static_cast<float>(tile_area());
    return range.lo + static_cast<int>(std::rint(static_cast<float>(at_most) * scale));
  }
};

std::unique_ptr<ToneKernel> make_cpu_kernel(const ClaheSpec& spec);
std::unique_ptr<ToneKernel> make_cuda_kernel(const ClaheSpec& spec, CudaDevice& device);

}  // namespace framepipe::kernels
