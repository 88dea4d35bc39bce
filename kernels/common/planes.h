#pragma once

#include <cstdint>

#include "core/format.h"
#include "core/plane.h"

namespace framepipe::kernels {

/// How many planes carry brightness: one for YUV and grey, and all three for RGB.
inline int luma_planes(const FrameFormat& format) {
  return format.model == ColorModel::kRgb ? 3 : 1;
}

/// The one plane that best shows brightness: luma, or green.
inline int brightness_plane(const FrameFormat& format) {
  return format.model == ColorModel::kRgb ? 1 : 0;
}

/// log2 of a plane's subsampling.
inline int shift_x_of(const FrameFormat& format, int plane) {
  return format.is_chroma(plane) ? format.chroma_shift_x : 0;
}

inline int shift_y_of(const FrameFormat& format, int plane) {
  return format.is_chroma(plane) ? format.chroma_shift_y : 0;
}

/// A rectangle of `plane`. Its rows are not aligned, so a row kernel may take it but a PlaneKernel
/// may not.
inline Plane region(const Plane& plane, int x, int y, int width, int height) {
  Plane part = plane.corner(width, height);
  part.data += y * plane.pitch + x * size_of(plane.type);
  return part;
}

inline int field_count(const FrameFormat& format) {
  return format.field_order == FieldOrder::kProgressive ? 1 : 2;
}

/// The rows of one of `fields` fields.
inline Plane field_of(Plane plane, int field, int fields) {
  plane.data += field * plane.pitch;
  plane.pitch *= fields;
  plane.height = ceil_div(plane.height - field, fields);
  return plane;
}

/// Calls `body` with a value of the integer type that `type` stands for.
template <typename Body>
void on_integer_type(SampleType type, Body&& body) {
  if (type == SampleType::kU8) {
    body(std::uint8_t{});
  } else {
    body(std::uint16_t{});
  }
}

}  // namespace framepipe::kernels
