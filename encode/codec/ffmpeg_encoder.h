#pragma once

#include <memory>
#include <vector>

#include "encode/codec/encoder.h"

namespace framepipe::encode {

/// Puts a batch's frames where an FFmpeg encoder can read them.
class FrameFeed {
 public:
  virtual ~FrameFeed() = default;

  virtual MemorySpace space() const = 0;
  virtual MemoryDemand memory_demand() const { return {}; }

  /// Tells an encoder that is not yet open how its frames will come.
  virtual void attach(AVCodecContext& context) = 0;

  /// Frame `index` of `batch`, with its samples, size and pixel format and nothing else.
  virtual av::Frame load(const Batch& batch, int index) = 0;
};

/// Those of the encoder's pixel formats that the pipeline can make.
std::vector<FrameFormat> formats_taken_by(const AVCodec& codec);

/// Opens any video encoder of FFmpeg's. With no `feed`, it takes frames from host memory.
std::unique_ptr<Encoder> open_ffmpeg_encoder(const AVCodec& codec, const EncoderRequest& request,
                                             std::unique_ptr<FrameFeed> feed = nullptr);

}  // namespace framepipe::encode
