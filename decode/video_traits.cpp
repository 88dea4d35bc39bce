#include "decode/video_traits.h"

#include <algorithm>
#include <cmath>
#include <utility>

extern "C" {
#include <libavutil/hwcontext.h>
}

#include "decode/codec/decoder.h"
#include "decode/codec/frame_converter.h"
#include "decode/demux/entry_points.h"
#include "decode/demux/ticks.h"
#include "decode/limits.h"
#include "decode/photo/photo_input.h"
#include "decode/timeline/first_frame.h"
#include "framepipe/error.h"
#include "media/call_scope.h"
#include "media/compat.h"

namespace framepipe::decode {
namespace {

/// Decodes as little and as roughly as gives a frame's properties.
class FirstFrameDecoder {
 public:
  explicit FirstFrameDecoder(const VideoTraits& video)
      : context_(make_decoder_context(find_software_decoder(*video.codec), video)) {
    context_->get_buffer2 = get_checked_buffer;
    context_->skip_loop_filter = AVDISCARD_ALL;
    context_->error_concealment = 0;
    context_->apply_cropping = 0;
    av::check(avcodec_open2(context_.get(), nullptr, nullptr), "open its decoder");
  }

  /// Null if no frame has come out yet.
  av::Frame decode(const AVPacket& packet) {
    if (packet.size == 0) return nullptr;
    const av::Packet shown = av::clone(packet);
    shown->flags &= ~AV_PKT_FLAG_DISCARD;
    avcodec_send_packet(context_.get(), shown.get());
    return receive();
  }

  av::Frame drain() {
    avcodec_send_packet(context_.get(), nullptr);
    return receive();
  }

  /// What the stream's own header says, if anything.
  AVRational frame_rate() const { return context_->framerate; }

 private:
  av::Frame receive() {
    av::Frame frame = av::make_frame();
    const int status = avcodec_receive_frame(context_.get(), frame.get());
    check_frame_size(context_->width, context_->height);
    return status >= 0 ? std::move(frame) : nullptr;
  }

  av::CodecContext context_;
};

/// From the start of the first packet alone; null if that does not tell.
av::Frame glance_at_first_frame(Demuxer& demuxer, const VideoTraits& video) {
  FirstFrameDecoder decoder(video);
  av::Frame frame;
  demuxer.look_ahead([&](const AVPacket& packet) {
    frame = decoder.decode(*EntryFinder(*video.codec).abridge(packet));
    return false;
  });
  if (!frame) frame = decoder.drain();
  // One field does not show the order of the two.
  return frame && !av::interlacing(*frame).interlaced ? std::move(frame) : nullptr;
}

av::Frame decode_first_frame(Demuxer& demuxer, const VideoTraits& video) {
  av::Frame frame = glance_at_first_frame(demuxer, video);
  if (frame) return frame;
  av::CallScope scope;
  scope.mute();
  FirstFrameDecoder decoder(video);
  demuxer.look_ahead([&](const AVPacket& packet) {
    frame = decoder.decode(packet);
    return !frame;
  });
  if (!frame) frame = decoder.drain();
  if (frame) return frame;
  throw Error(explain_failure(scope.logged_error(), "no frame of it can be decoded"));
}

/// FFmpeg times the packets before a bare stream's first header at 25 fps, which spoils its guess.
void take_rate_from_header(Demuxer& demuxer, VideoTraits& video) {
  FirstFrameDecoder decoder(video);
  demuxer.look_ahead([&](const AVPacket& packet) { return !decoder.decode(packet); });
  const AVRational rate = decoder.frame_rate();
  if (rate.num > 0 && rate.den > 0) video.frame_rate = rate;
}

/// A live feed's short probe may end before its first header, and sees too few frames to tell 30
/// from 29.97. But some cameras' headers give a rate that they do not keep.
void refine_rate_of_feed(Demuxer& demuxer, VideoTraits& video) {
  const AVStream& stream = demuxer.video();
  const bool is_known = stream.avg_frame_rate.num > 0 || stream.r_frame_rate.num > 0;
  const AVRational measured = video.frame_rate;
  take_rate_from_header(demuxer, video);
  if (is_known && std::abs(av_q2d(video.frame_rate) / av_q2d(measured) - 1) > 0.05)
    video.frame_rate = measured;
}

/// Starts FFmpeg's NVDEC decoder as far as its choice of format, which needs no GPU, and asks how
/// many surfaces it would make.
std::optional<int> count_nvdec_references(Demuxer& demuxer, const VideoTraits& video) {
  const AVCodec* codec = find_nvdec_decoder(video.codec->codec_id);
  if (codec == nullptr) return std::nullopt;
  struct Query {
    const VideoTraits& video;
    std::optional<int> references;
  } query{video};
  const av::CodecContext context = make_decoder_context(*codec, video);
  context->opaque = &query;
  context->get_format = [](AVCodecContext* decoder, const AVPixelFormat* offered) {
    constexpr int kSpareSurfaces = 2;
    auto& asked = *static_cast<Query*>(decoder->opaque);
    const av::BufferRef device(av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA));
    AVBufferRef* made = nullptr;
    if (device && offers_nvdec(offered) && is_like_first_frame(*decoder, asked.video) &&
        avcodec_get_hw_frames_parameters(decoder, device.get(), AV_PIX_FMT_CUDA, &made) >= 0) {
      const av::BufferRef frames(made);
      asked.references =
          reinterpret_cast<AVHWFramesContext*>(frames->data)->initial_pool_size - kSpareSurfaces;
    }
    return AV_PIX_FMT_NONE;
  };
  context->get_buffer2 = [](AVCodecContext*, AVFrame*, int) { return AVERROR_EXIT; };
  if (avcodec_open2(context.get(), nullptr, nullptr) < 0) return std::nullopt;
  demuxer.look_ahead([&](const AVPacket& packet) {
    if ((packet.flags & AV_PKT_FLAG_KEY) == 0) return true;
    avcodec_send_packet(context.get(), &packet);
    return false;
  });
  return query.references;
}

/// The nominal rate where the average bears it out. Alone it is a guess, and can be 80 times too
/// high.
AVRational frame_rate_of(AVFormatContext& context, int index) {
  AVStream& stream = *context.streams[index];
  const auto is_valid = [](AVRational rate) { return rate.num > 0 && rate.den > 0; };
  // For a bare stream, the average is only the demuxer's default.
  const AVRational guess = av_guess_frame_rate(&context, &stream, nullptr);
  if ((context.iformat->flags & AVFMT_NOTIMESTAMPS) != 0 && is_valid(guess)) return guess;
  const AVRational nominal = stream.r_frame_rate;
  const AVRational average = stream.avg_frame_rate;
  if (!is_valid(average)) return is_valid(nominal) ? nominal : AVRational{25, 1};
  const bool agrees = is_valid(nominal) && std::abs(av_q2d(nominal) / av_q2d(average) - 1) < 0.01;
  return agrees ? nominal : average;
}

Orientation orientation_of_video(const AVStream& stream, const AVFrame& frame) {
  for (const AVPacketSideData& entry : av::side_data(stream))
    if (entry.type == AV_PKT_DATA_DISPLAYMATRIX) return orientation_of({entry.data, entry.size});
  const AVFrameSideData* entry = av_frame_get_side_data(&frame, AV_FRAME_DATA_DISPLAYMATRIX);
  return entry != nullptr ? orientation_of({entry->data, entry->size}) : Orientation{};
}

}  // namespace

bool VideoTraits::has_frame_per_packet() const {
  const AVCodecID id = codec->codec_id;
  if (id == AV_CODEC_ID_H264) return !is_interlaced();
  return photos || id == AV_CODEC_ID_HEVC || id == AV_CODEC_ID_VP9 || id == AV_CODEC_ID_AV1 ||
         has_only_whole_frames(id);
}

std::int64_t VideoTraits::usual_duration() const {
  return std::max<std::int64_t>(rescale(1, av_inv_q(frame_rate), time_base), 1);
}

VideoTraits study_video(Demuxer& demuxer) {
  av::CallScope scope;
  scope.mute();  // these decoders are given cut packets, or are refused their frames
  const AVStream& stream = demuxer.video();
  VideoTraits video{.codec = av::clone(*stream.codecpar),
                    .time_base = stream.time_base,
                    .frame_rate = frame_rate_of(demuxer.container().context(), stream.index)};
  if (holds_photos(demuxer)) {
    study_photos(demuxer, video);
    return video;
  }
  skip_to_first_frame(demuxer, video);
  const av::Frame frame = decode_first_frame(demuxer, video);
  video.is_cropped_at_origin = frame->crop_left != 0 || frame->crop_top != 0;
  av::check(av_frame_apply_cropping(frame.get(), AV_FRAME_CROP_UNALIGNED), "crop its frames");

  video.pixel_format = static_cast<AVPixelFormat>(frame->format);
  video.format = planar_format_of(*frame);
  video.format.orientation = orientation_of_video(stream, *frame);
  if (stream.sample_aspect_ratio.num > 0 && stream.sample_aspect_ratio.den > 0)
    video.format.sample_aspect = av::from_av(stream.sample_aspect_ratio);
  video.first_frame = properties_of(*frame);

  const std::optional<std::int64_t> first_pts = find_first_pts(demuxer);
  video.has_timestamps = first_pts.has_value();
  video.first_pts = first_pts.value_or(0);
  if (!video.has_timestamps && demuxer.has_left_out()) take_rate_from_header(demuxer, video);
  if (demuxer.is_live()) refine_rate_of_feed(demuxer, video);
  video.nvdec_references = count_nvdec_references(demuxer, video);
  return video;
}

}  // namespace framepipe::decode
