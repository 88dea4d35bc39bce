#include <new>

#include "core/log.h"
#include "encode/mux/track_converter.h"
#include "framepipe/error.h"

namespace framepipe {
namespace {

struct DecodedCue : AVSubtitle {
  DecodedCue() : AVSubtitle{} {}
  ~DecodedCue() { avsubtitle_free(this); }
  DecodedCue(const DecodedCue&) = delete;
  DecodedCue& operator=(const DecodedCue&) = delete;
};

class SubtitleConverter final : public TrackConverter {
 public:
  SubtitleConverter(const Track& track, AVCodecID id)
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

std::unique_ptr<TrackConverter> make_subtitle_converter(const Track& track, AVCodecID codec) {
  return std::make_unique<SubtitleConverter>(track, codec);
}

}  // namespace framepipe
