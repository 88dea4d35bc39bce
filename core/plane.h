#pragma once

#include <cstddef>
#include <cstdint>

#include "core/format.h"

namespace framepipe {

/// Rows of a pooled plane start on a multiple of this many bytes. Kernels rely on it: they may read
/// and write each row up to the next multiple, where the content means nothing.
inline constexpr int kRowAlignment = 128;

/// A view of one plane of `frames` stacked frames. It owns nothing; offsets are 64 bits wide.
struct Plane {
  std::byte* data = nullptr;
  std::int64_t pitch = 0;         ///< bytes from one row to the next
  std::int64_t frame_stride = 0;  ///< bytes from one frame to the next
  int width = 0;
  int height = 0;
  int frames = 0;
  SampleType type = SampleType::kU8;

  template <typename T>
  FRAMEPIPE_HD T* row(int frame, int y) const {
    return reinterpret_cast<T*>(data + frame * frame_stride + y * pitch);
  }

  FRAMEPIPE_HD int row_bytes() const { return width * size_of(type); }
  PlaneShape shape() const { return {width, height, type}; }

  Plane frame_range(int first, int count) const {
    return {data + first * frame_stride, pitch, frame_stride, width, height, count, type};
  }

  /// A view of the top left part. Its rows start where this plane's do, so they stay aligned.
  Plane corner(int corner_width, int corner_height) const {
    return {data, pitch, frame_stride, corner_width, corner_height, frames, type};
  }
};

inline std::int64_t aligned_pitch(PlaneShape shape) {
  return round_up(shape.width * size_of(shape.type), kRowAlignment);
}

inline std::size_t stacked_bytes(PlaneShape shape, int frames) {
  return static_cast<std::size_t>(aligned_pitch(shape)) * shape.height * frames;
}

/// Lays `frames` frames over `stacked_bytes(shape, frames)` bytes at `data`.
inline Plane stack_at(std::byte* data, PlaneShape shape, int frames) {
  const std::int64_t pitch = aligned_pitch(shape);
  return {data, pitch, pitch * shape.height, shape.width, shape.height, frames, shape.type};
}

/// As `stack_at`, with no gaps between rows. Kernels cannot take such a plane, but copies can.
inline Plane packed_at(std::byte* data, PlaneShape shape, int frames) {
  const std::int64_t pitch = std::int64_t{shape.width} * size_of(shape.type);
  return {data, pitch, pitch * shape.height, shape.width, shape.height, frames, shape.type};
}

}  // namespace framepipe
