#pragma once

// From the many pixel formats that FFmpeg decodes to the planar formats that the chain takes.

#include <cstdint>
#include <span>
#include "core/batch.h"
#include "core/format.h"
#include "media/ffmpeg.h"

namespace framepipe::decode {

/// The planar format that holds a decoded frame, without loss unless its samples are floating
/// point. The orientation is left upright.
FrameFormat planar_format_of(const AVFrame& frame);

/// True if both have the same size and planes, and a sample means the same in each.
bool same_samples(const FrameFormat& one, const FrameFormat& other);

/// The nearest quarter turn to one of FFmpeg's display matrices.
Orientation orientation_of(std::span<const std::uint8_t> display_matrix);

/// Copies frames of any pixel format and size into planes of one format. A sample that
/// the target can hold keeps its exact value.
class FrameConverter {
 public:
  /// `target` is one planar frame in host memory.
  void convert(const AVFrame& frame, const Batch& target);

 private:
  const AVFrame& rescale(const AVFrame& frame, const FrameFormat& from, const FrameFormat& to);

  av::Scaler scaler_;
  av::Frame scaled_;
};

}  // namespace framepipe::decode
