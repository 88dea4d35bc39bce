#pragma once

#include <cstdint>
#include <optional>

namespace framepipe {

enum class SampleType : std::uint8_t { kU8, kU16, kF32 };

/// The size and sample type of each frame of an array, and where its memory is.
struct ArrayFormat {
  int width = 0;
  int height = 0;
  int channels = 1;  ///< 1, or 3 for R, G and B interleaved
  SampleType type = SampleType::kU8;
  int depth = 8;           ///< bits in use, which are the low ones
  std::optional<int> gpu;  ///< the GPU that holds the frames; empty for host memory

  bool operator==(const ArrayFormat&) const = default;
};

/// Frames in memory, which this does not own.
struct ArrayView {
  void* data = nullptr;
  int frames = 0;
  std::int64_t row_stride = 0;    ///< bytes from one row to the next; 0 if there are no gaps
  std::int64_t frame_stride = 0;  ///< bytes from one frame to the next; 0 if there are no gaps
};

}  // namespace framepipe
