#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "encode/codec/encoder.h"

namespace framepipe {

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

/// Sets the size, colour, aspect and rate of the request's frames.
void describe_frames(AVCodecContext& context, const EncoderRequest& request);

/// Any encoder of FFmpeg's.
///
/// The encoder sees frame numbers for timestamps, since some take only standard rates and most drop
/// durations; each packet gets its frame's real times back on the way out.
class FfmpegEncoder final : public Encoder {
 public:
  FfmpegEncoder(const EncoderRequest& request, std::unique_ptr<FrameFeed> feed);
  ~FfmpegEncoder() override;

  std::string name() const override { return context_->codec->name; }
  const FrameFormat& format() const override { return format_; }
  MemorySpace space() const override { return feed_->space(); }
  MemoryDemand memory_demand() const override { return feed_->memory_demand(); }
  void describe(AVCodecParameters& parameters) const override;
  void encode(const Batch& batch, const av::PacketConsumer& consume) override;
  void flush(const av::PacketConsumer& consume) override;

 private:
  struct Timing {
    std::int64_t pts;
    std::int64_t duration;
  };

  void label(AVFrame& frame, const FrameInfo& info);
  void send(const AVFrame* frame, const av::PacketConsumer& consume);
  void restore_times(AVPacket& packet);

  FrameFormat format_;
  std::unique_ptr<FrameFeed> feed_;
  av::CodecContext context_;
  std::map<std::int64_t, Timing> timings_;  ///< by frame number, while a packet may need them
  std::int64_t frames_sent_ = 0;
  std::int64_t packets_received_ = 0;
};

}  // namespace framepipe
