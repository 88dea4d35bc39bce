#pragma once

#include <memory>

#include "media/ffmpeg.h"
#include "media/recording.h"

namespace framepipe::encode {

/// Transcodes a track, for a container that cannot hold it as it is.
class TrackConverter {
 public:
  virtual ~TrackConverter() = default;

  /// The encoder of the new packets, which has their parameters and time base.
  virtual const AVCodecContext& encoder() const = 0;

  virtual void convert(const AVPacket& packet, const av::PacketConsumer& consume) = 0;
  virtual void flush(const av::PacketConsumer& /*consume*/) {}
};

/// These throw an Error if the track cannot be decoded, or `codec` cannot take it.
std::unique_ptr<TrackConverter> make_audio_converter(const media::Track& track, AVCodecID codec);
std::unique_ptr<TrackConverter> make_subtitle_converter(const media::Track& track, AVCodecID codec);

}  // namespace framepipe::encode
