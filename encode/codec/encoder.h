#pragma once

// What every encoder is asked for, and what it gives. The encoders themselves are listed in
// backends.h, and choice.h picks among them.

extern "C" {
#include <libavutil/mastering_display_metadata.h>
}

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "core/batch.h"
#include "core/device.h"
#include "encode/sink.h"
#include "media/ffmpeg.h"
#include "media/recording.h"

namespace framepipe::encode {

/// A stream's static HDR metadata.
struct HdrMetadata {
  std::optional<AVMasteringDisplayMetadata> display;
  std::optional<AVContentLightMetadata> light;

  bool empty() const { return !display && !light; }

  /// What `video` has, if it still describes frames of `format`.
  static HdrMetadata of(const media::Track& video, const FrameFormat& format);
};

struct EncoderRequest {
  EncodeSettings settings;
  FrameFormat format;  ///< from `encodable_format`
  Rational frame_rate{30, 1};
  HdrMetadata hdr;
  /// The container wants the parameter sets once, in its header, and not before each key frame.
  bool global_header = false;
  int threads = 1;
  SetupCache* cache = nullptr;  ///< as in SinkSetup
  /// No B-frames and no look-ahead, so that a frame's packet comes out of the call that took it.
  bool low_delay = false;
};

/// Turns frames into packets, for a video or for images. The calls come in this order: `start`,
/// `encode` for each batch, and `flush`.
///
/// A subclass never sees timestamps, since some codecs take only standard rates and most drop
/// durations. It counts frames from 0 and puts a frame's number in its packet's `pts`. This class
/// then gives each packet its real presentation time, decoding time and duration.
class Encoder {
 public:
  virtual ~Encoder() = default;

  const std::string& name() const { return name_; }
  const FrameFormat& format() const { return request_.format; }
  MemorySpace space() const { return space_; }

  /// Describes the stream to a muxer. The default suits any encoder that is not FFmpeg's.
  virtual void describe(AVCodecParameters& parameters) const;

  /// The memory that the encoder will take from `start` on, beyond what it has allocated so far.
  virtual MemoryDemand memory_demand() const { return {}; }

  /// Takes the memory that the plan has granted, which is at least the least that was demanded.
  /// `framepipe check` opens an encoder but never starts it.
  virtual void start(MemoryAmount /*granted*/) {}

  /// Keeps no hold on the batch's memory. Its packets may come out of a later call.
  void encode(const Batch& batch, const av::PacketConsumer& consume);
  void flush(const av::PacketConsumer& consume);

 protected:
  /// `space` is where the encoder wants its frames.
  Encoder(std::string name, AVCodecID codec, EncoderRequest request, MemorySpace space);

  const EncoderRequest& request() const { return request_; }

  /// The parameter sets, for the container's header. Asked for as soon as the encoder is open.
  virtual std::span<const std::uint8_t> stream_header() const { return {}; }

  /// The most places by which a packet's position in decoding order exceeds its frame's number:
  /// 0 with no B-frames, 1 with plain ones and 2 with a small pyramid.
  virtual int reorder_delay() const { return 0; }

  // These two give packets in decoding order, each with its `pts` and its key-frame flag. A `dts`
  // may be left unset; if it is set, it too counts frames.

  /// `first_number` is that of the batch's first frame.
  virtual void encode_frames(const Batch& batch, std::int64_t first_number,
                             const av::PacketConsumer& consume) = 0;
  virtual void flush_frames(const av::PacketConsumer& /*consume*/) {}

 private:
  struct Timing {
    std::int64_t pts;
    std::int64_t duration;
  };

  av::PacketConsumer with_real_times(const av::PacketConsumer& consume);
  void restore_times(AVPacket& packet);

  std::string name_;
  AVCodecID codec_;
  EncoderRequest request_;
  MemorySpace space_;
  std::map<std::int64_t, Timing> timings_;  ///< by frame number, while a packet may need them
  std::int64_t frames_given_ = 0;
  std::int64_t packets_made_ = 0;
};

/// Whether the codec codes an interlaced frame as fields, and so carries their order itself.
inline bool codes_fields(AVCodecID codec) {
  return codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_PRORES ||
         codec == AV_CODEC_ID_MPEG2VIDEO;
}

/// Sets the size, colour, aspect and rate of the request's frames.
void describe_frames(AVCodecContext& context, const EncoderRequest& request);

/// What the decoder found of `type` with this frame; empty if it found none. The bytes live as long
/// as any copy of `frame`.
std::span<const std::uint8_t> side_data_of(const FrameInfo& frame, AVFrameSideDataType type);

/// One frame of zeros in device memory, complete on return, with which to prove an encoder.
Batch make_trial_batch(const FrameFormat& format, Device& device);

}  // namespace framepipe::encode
