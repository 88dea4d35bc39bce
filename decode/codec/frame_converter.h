#pragma once

#include "core/batch.h"
#include "media/ffmpeg.h"

namespace framepipe::decode {

/// Copies frames of any pixel format and size into planes of one format. Samples that the format
/// can hold are only moved, never computed.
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
