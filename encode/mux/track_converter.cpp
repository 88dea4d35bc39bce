#include "encode/mux/track_converter.h"

extern "C" {
#include <libswresample/swresample.h>
}

#include <new>
#include <utility>
#include "core/log.h"
#include "framepipe/error.h"

namespace framepipe::encode {
namespace {

av::CodecContext open_track_decoder(const media::Track& track) {
  const AVCodec* codec = avcodec_find_decoder(track.codec->codec_id);
  if (codec == nullptr) throw Error("FFmpeg cannot decode it");
  av::CodecContext decoder = av::make_decoder(*codec, *track.codec, av::to_av(track.time_base));
  av::check(avcodec_open2(decoder.get(), codec, nullptr), "decode it");
  return decoder;
}

/// Null if the encoder refuses.
av::CodecContext try_audio_encoder(const AVCodec& codec, const AVCodecContext& source,
                                   const AVChannelLayout& layout) {
  av::CodecContext encoder = av::make_codec_context(&codec);
  av::check(av_channel_layout_copy(&encoder->ch_layout, &layout), "convert it");
  encoder->sample_rate = source.sample_rate;
  encoder->time_base = {1, source.sample_rate};
  encoder->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  if (codec.id == AV_CODEC_ID_AAC) {
    encoder->sample_fmt = AV_SAMPLE_FMT_FLTP;
    encoder->bit_rate = std::int64_t{128'000} * layout.nb_channels;
  } else {
    const bool is_deep = av_get_bytes_per_sample(source.sample_fmt) > 2;
    encoder->sample_fmt = is_deep ? AV_SAMPLE_FMT_S32P : AV_SAMPLE_FMT_S16P;
    encoder->bits_per_raw_sample = is_deep ? 24 : 16;
  }
  return avcodec_open2(encoder.get(), &codec, nullptr) >= 0 ? std::move(encoder) : nullptr;
}

/// Keeps every channel in its place, under the nearest layout that the encoder has.
av::CodecContext open_audio_encoder(AVCodecID id, const AVCodecContext& source) {
  const AVCodec* codec = avcodec_find_encoder(id);
  if (codec == nullptr) throw Error(fmt::format("FFmpeg has no {} encoder", avcodec_get_name(id)));
  if (source.ch_layout.order == AV_CHANNEL_ORDER_NATIVE) {
    if (auto encoder = try_audio_encoder(*codec, source, source.ch_layout)) return encoder;
  }
  void* cursor = nullptr;
  while (const AVChannelLayout* layout = av_channel_layout_standard(&cursor)) {
    if (layout->nb_channels != source.ch_layout.nb_channels) continue;
    if (auto encoder = try_audio_encoder(*codec, source, *layout)) return encoder;
  }
  throw Error(fmt::format("{} cannot take {} channels at {} Hz", codec->name,
                          source.ch_layout.nb_channels, source.sample_rate));
}

class AudioConverter final : public TrackConverter {
 public:
  AudioConverter(const media::Track& track, AVCodecID codec)
      : index_(track.index), decoder_(open_track_decoder(track)) {
    if (decoder_->sample_fmt == AV_SAMPLE_FMT_NONE) {  // some decoders learn it from a packet
      decoder_->sample_fmt = static_cast<AVSampleFormat>(track.codec->format);
    }
    encoder_ = open_audio_encoder(codec, *decoder_);
  }

  const AVCodecContext& encoder() const override { return *encoder_; }

  void convert(const AVPacket& packet, const av::PacketConsumer& consume) override {
    const av::Packet input = av::clone(packet);
    input->flags &= ~AV_PKT_FLAG_DISCARD;  // times before 0 hide those samples in the output too
    const int status = avcodec_send_packet(decoder_.get(), input.get());
    if (status < 0) {
      log::write(std::exchange(has_warned_, true) ? log::Level::kDebug : log::Level::kWarning,
                 fmt::format("a packet of stream {} cannot be decoded: {}", index_,
                             av::error_text(status)));
    }
    drain_decoder(consume);
  }

  void flush(const av::PacketConsumer& consume) override {
    avcodec_send_packet(decoder_.get(), nullptr);
    drain_decoder(consume);
    if (resampler_) encode_buffered(1, consume);
    send(nullptr, consume);
  }

 private:
  void drain_decoder(const av::PacketConsumer& consume) {
    const av::Frame frame = av::make_frame();
    while (avcodec_receive_frame(decoder_.get(), frame.get()) >= 0) {
      if (frame->ch_layout.nb_channels != encoder_->ch_layout.nb_channels ||
          frame->sample_rate != encoder_->sample_rate) {
        throw Error(
            fmt::format("could not convert stream {}: its channels or its rate change", index_));
      }
      if (!resampler_) start_resampler(*frame);
      follow_clock(*frame);
      av::check(
          swr_convert(resampler_.get(), nullptr, 0,
                      const_cast<const std::uint8_t**>(frame->extended_data), frame->nb_samples),
          "convert audio");
      encode_buffered(encoder_->frame_size, consume);
    }
  }

  void start_resampler(const AVFrame& first) {
    SwrContext* context = nullptr;
    av::check(swr_alloc_set_opts2(&context, &encoder_->ch_layout, encoder_->sample_fmt,
                                  encoder_->sample_rate, &encoder_->ch_layout,
                                  static_cast<AVSampleFormat>(first.format), first.sample_rate, 0,
                                  nullptr),
              "convert audio");
    resampler_.reset(context);
    av::check(swr_init(context), "convert audio");
    if (first.pts != AV_NOPTS_VALUE) {
      next_pts_ = av_rescale_q(first.pts, decoder_->pkt_timebase, encoder_->time_base);
    }
  }

  /// Moves the output's clock past a gap in the input, so that sound stays in step.
  void follow_clock(const AVFrame& frame) {
    if (frame.pts == AV_NOPTS_VALUE) return;
    const std::int64_t pts = av_rescale_q(frame.pts, decoder_->pkt_timebase, encoder_->time_base);
    const std::int64_t gap = pts - next_pts_ - buffered_samples();
    if (gap > encoder_->sample_rate / 50) next_pts_ += gap;
  }

  std::int64_t buffered_samples() const {
    return swr_get_delay(resampler_.get(), encoder_->sample_rate);
  }

  void encode_buffered(int least_samples, const av::PacketConsumer& consume) {
    while (buffered_samples() >= least_samples) {
      const av::Frame frame = av::make_frame();
      frame->format = encoder_->sample_fmt;
      frame->sample_rate = encoder_->sample_rate;
      frame->nb_samples = encoder_->frame_size;
      av::check(av_channel_layout_copy(&frame->ch_layout, &encoder_->ch_layout), "convert audio");
      av::check(av_frame_get_buffer(frame.get(), 0), "convert audio");
      frame->nb_samples = av::check(
          swr_convert(resampler_.get(), frame->extended_data, frame->nb_samples, nullptr, 0),
          "convert audio");
      if (frame->nb_samples == 0) return;
      frame->pts = std::exchange(next_pts_, next_pts_ + frame->nb_samples);
      send(frame.get(), consume);
    }
  }

  void send(const AVFrame* frame, const av::PacketConsumer& consume) {
    av::check(av::encode(*encoder_, frame, consume), "encode audio");
  }

  int index_;
  av::CodecContext decoder_;
  av::CodecContext encoder_;
  av::Resampler resampler_;  ///< also the queue of samples
  std::int64_t next_pts_ = 0;
  bool has_warned_ = false;
};

struct DecodedCue : AVSubtitle {
  DecodedCue() : AVSubtitle{} {}
  ~DecodedCue() { avsubtitle_free(this); }
  DecodedCue(const DecodedCue&) = delete;
  DecodedCue& operator=(const DecodedCue&) = delete;
};

class SubtitleConverter final : public TrackConverter {
 public:
  SubtitleConverter(const media::Track& track, AVCodecID id)
      : index_(track.index), decoder_(open_track_decoder(track)) {
    const AVCodec* codec = avcodec_find_encoder(id);
    if (codec == nullptr || decoder_->subtitle_header == nullptr) throw Error("it is not text");
    encoder_ = av::make_codec_context(codec);
    encoder_->time_base = av::to_av(track.time_base);
    encoder_->subtitle_header = reinterpret_cast<std::uint8_t*>(av_strndup(
        reinterpret_cast<char*>(decoder_->subtitle_header), decoder_->subtitle_header_size));
    if (encoder_->subtitle_header == nullptr) throw std::bad_alloc();
    encoder_->subtitle_header_size = decoder_->subtitle_header_size;
    av::check(avcodec_open2(encoder_.get(), codec, nullptr), "convert it");
  }

  const AVCodecContext& encoder() const override { return *encoder_; }

  void convert(const AVPacket& packet, const av::PacketConsumer& consume) override {
    DecodedCue cue;
    int has_cue = 0;
    int status = avcodec_decode_subtitle2(decoder_.get(), &cue, &has_cue, av::clone(packet).get());
    if (status >= 0 && (has_cue == 0 || cue.num_rects == 0)) return;  // the gap between two cues

    av::Packet converted = av::make_packet();
    constexpr int kRoomForStyles = 4096;
    av::check(av_new_packet(converted.get(), 4 * packet.size + kRoomForStyles),
              "convert a subtitle");
    if (status >= 0) {
      status = avcodec_encode_subtitle(encoder_.get(), converted->data, converted->size, &cue);
    }
    if (status < 0) {
      log::warn("a cue of stream {} cannot be converted: {}", index_, av::error_text(status));
    }
    if (status <= 0) return;
    av_shrink_packet(converted.get(), status);
    converted->pts = converted->dts = packet.pts;
    converted->duration = packet.duration;
    converted->flags = AV_PKT_FLAG_KEY;
    consume(std::move(converted));
  }

 private:
  int index_;
  av::CodecContext decoder_;
  av::CodecContext encoder_;
};

}  // namespace

std::unique_ptr<TrackConverter> make_audio_converter(const media::Track& track, AVCodecID codec) {
  return std::make_unique<AudioConverter>(track, codec);
}

std::unique_ptr<TrackConverter> make_subtitle_converter(const media::Track& track,
                                                        AVCodecID codec) {
  return std::make_unique<SubtitleConverter>(track, codec);
}

}  // namespace framepipe::encode
