#pragma once

#include "core/plane.h"

namespace framepipe {

/// The planes that carry luma: one, or all three of RGB.
inline int luma_planes(const FrameFormat& format) {
  return format.model == ColorModel::kRgb ? 3 : 1;
}

/// log2 of a plane's subsampling.
inline int shift_x_of(const FrameFormat& format, int plane) {
  return format.is_chroma(plane) ? format.chroma_shift_x : 0;
}

inline int shift_y_of(const FrameFormat& format, int plane) {
  return format.is_chroma(plane) ? format.chroma_shift_y : 0;
}

/// A rectangle of `plane`. Its rows are not aligned, so it suits a Row but no PlaneKernel.
inline Plane window(const Plane& plane, int x, int y, int width, int height) {
  Plane part = plane.corner(width, height);
  part.data += y * plane.pitch + x * size_of(plane.type);
  return part;
}

}  // namespace framepipe
