#pragma once

#include <memory>
#include <string>

#include "core/device.h"
#include "encode/codec/hdr_metadata.h"
#include "encode/sink.h"
#include "media/ffmpeg.h"

namespace framepipe {

inline bool has_side_data(const FrameInfo& frame, AVFrameSideDataType type) {
  const auto* properties = static_cast<const AVFrame*>(frame.side_data.get());
  return properties != nullptr && av_frame_get_side_data(properties, type) != nullptr;
}

/// Turns frames into packets, for a video or for images.
class Encoder {
 public:
  virtual ~Encoder() = default;

  virtual std::string name() const = 0;
  virtual const FrameFormat& format() const = 0;
  virtual MemorySpace space() const = 0;

  /// As Sink's. The grant comes before the first frame.
  virtual MemoryDemand memory_demand() const { return {}; }
  virtual void grant_memory(MemoryAmount /*granted*/) {}

  virtual void describe(AVCodecParameters& parameters) const = 0;

  /// Keeps no hold on the batch's memory. Its packets, timed as the frames were, may come out of a
  /// later call.
  virtual void encode(const Batch& batch, const av::PacketConsumer& consume) = 0;
  virtual void flush(const av::PacketConsumer& consume) = 0;
};

struct EncoderRequest {
  const AVCodec* codec = nullptr;
  bool may_use_gpu = false;  ///< in place of `codec`, for the same kind of stream
  EncodeSettings settings;
  FrameFormat format;  ///< from `encodable_format`
  Rational frame_rate{30, 1};
  HdrMetadata hdr;
  bool global_header = false;
  int threads = 1;
};

/// The GPU's encoder if the request allows it and it works, else the one that the request names.
std::unique_ptr<Encoder> open_encoder(const EncoderRequest& request, Device& device);

}  // namespace framepipe
