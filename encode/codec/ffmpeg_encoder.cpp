#include "encode/codec/ffmpeg_encoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/trace.h"
#include "encode/codec/codecs.h"
#include "encode/codec/tuning.h"
#include "framepipe/error.h"
#include "media/call_scope.h"
#include "media/compat.h"

namespace framepipe {
namespace {

/// Most of a decoded frame's side data describes the old bitstream, or pixels that have changed.
bool still_applies(AVFrameSideDataType type, const FrameFormat& format) {
  switch (type) {
    case AV_FRAME_DATA_A53_CC:
      return true;
    case AV_FRAME_DATA_ICC_PROFILE:
      return format.model != ColorModel::kGray;
    case AV_FRAME_DATA_MASTERING_DISPLAY_METADATA:
    case AV_FRAME_DATA_CONTENT_LIGHT_LEVEL:
      return format.color.is_hdr();
    default:
      return false;
  }
}

void carry_side_data(const AVFrame& from, AVFrame& to, const FrameFormat& format) {
  for (const AVFrameSideData* entry : std::span(from.side_data, from.nb_side_data)) {
    if (!still_applies(entry->type, format)) continue;
    const AVFrameSideData* copy = av_frame_new_side_data(&to, entry->type, entry->size);
    if (copy == nullptr) throw std::bad_alloc();
    std::memcpy(copy->data, entry->data, entry->size);
  }
}

}  // namespace

void describe_frames(AVCodecContext& context, const EncoderRequest& request) {
  const FrameFormat& format = request.format;
  context.width = format.width;
  context.height = format.height;
  context.sample_aspect_ratio = av::to_av(format.sample_aspect);
  context.colorspace = static_cast<AVColorSpace>(format.color.matrix);
  context.color_primaries = static_cast<AVColorPrimaries>(format.color.primaries);
  context.color_trc = static_cast<AVColorTransferCharacteristic>(format.color.transfer);
  context.color_range = format.color.full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
  context.chroma_sample_location = static_cast<AVChromaLocation>(format.color.chroma_location);

  constexpr int kLargestRateTerm = 65535;  // MPEG-4's limit
  av_reduce(&context.framerate.num, &context.framerate.den, request.frame_rate.num,
            request.frame_rate.den, kLargestRateTerm);
  context.time_base = av_inv_q(context.framerate);

  if (format.field_order != FieldOrder::kProgressive && codes_fields(context.codec_id)) {
    context.flags |= AV_CODEC_FLAG_INTERLACED_DCT | AV_CODEC_FLAG_INTERLACED_ME;
  }
}

FfmpegEncoder::FfmpegEncoder(const EncoderRequest& request, std::unique_ptr<FrameFeed> feed)
    : format_(request.format),
      feed_(std::move(feed)),
      context_(av::make_codec_context(request.codec)) {
  describe_frames(*context_, request);
  if (request.global_header) context_->flags |= AV_CODEC_FLAG_GLOBAL_HEADER;
  feed_->attach(*context_);
  tune(*context_, request);
  apply_user_options(*context_, request.settings.options);
  const int status = avcodec_open2(context_.get(), request.codec, nullptr);
  if (status < 0) {
    throw Error(fmt::format("could not open {} for {}: {} (-v shows the encoder's own reason)",
                            request.codec->name, format_.describe(), av::error_text(status)));
  }
}

FfmpegEncoder::~FfmpegEncoder() {
  // SVT-AV1 1.4 hangs as it closes unless it has been given a frame.
  if (frames_sent_ > 0 || std::string_view(context_->codec->name) != "libsvtav1") return;
  const av::Frame frame(av_frame_alloc());
  const av::Packet packet(av_packet_alloc());
  if (!frame || !packet) return;
  frame->format = context_->pix_fmt;
  frame->width = context_->width;
  frame->height = context_->height;
  frame->pts = 0;
  if (av_frame_get_buffer(frame.get(), 0) < 0) return;
  std::memset(frame->buf[0]->data, 0, frame->buf[0]->size);
  avcodec_send_frame(context_.get(), frame.get());
  avcodec_send_frame(context_.get(), nullptr);
  while (avcodec_receive_packet(context_.get(), packet.get()) >= 0) continue;
}

void FfmpegEncoder::describe(AVCodecParameters& parameters) const {
  av::check(avcodec_parameters_from_context(&parameters, context_.get()), "describe the video");
}

void FfmpegEncoder::encode(const Batch& batch, const av::PacketConsumer& consume) {
  const TraceRange range("encode");
  const av::CallScope scope;
  for (int index = 0; index < batch.size(); ++index) {
    const av::Frame frame = feed_->load(batch, index);
    label(*frame, batch.frames[index]);
    send(frame.get(), consume);
  }
}

void FfmpegEncoder::flush(const av::PacketConsumer& consume) {
  const av::CallScope scope;
  send(nullptr, consume);
}

void FfmpegEncoder::label(AVFrame& frame, const FrameInfo& info) {
  frame.pts = frames_sent_++;
  timings_[frame.pts] = {info.pts, info.duration};
  frame.quality = context_->global_quality;
  frame.sample_aspect_ratio = context_->sample_aspect_ratio;
  frame.colorspace = context_->colorspace;
  frame.color_primaries = context_->color_primaries;
  frame.color_trc = context_->color_trc;
  frame.color_range = context_->color_range;
  frame.chroma_location = context_->chroma_sample_location;
  av::set_interlacing(frame, {format_.field_order != FieldOrder::kProgressive,
                              format_.field_order == FieldOrder::kTopFirst});
  if (info.side_data) {
    carry_side_data(*static_cast<const AVFrame*>(info.side_data.get()), frame, format_);
  }
}

void FfmpegEncoder::send(const AVFrame* frame, const av::PacketConsumer& consume) {
  const int status = av::encode(*context_, frame, [&](av::Packet packet) {
    restore_times(*packet);
    consume(std::move(packet));
  });
  if (status < 0)
    av::check(status, fmt::format("encode frame {} with {}", frames_sent_ - 1, name()));
}

void FfmpegEncoder::restore_times(AVPacket& packet) {
  // Some encoders give no decoding time, and x265 gives a wild one for fewer than three frames.
  constexpr int kDeepestReordering = 16;
  const std::int64_t position = packets_received_++;
  const bool is_plausible = packet.dts <= packet.pts && packet.dts >= position - kDeepestReordering;
  const std::int64_t decode_number = is_plausible ? packet.dts : std::min(position, packet.pts);
  const auto shown = timings_.find(packet.pts);
  const auto decoded = timings_.lower_bound(decode_number);
  if (shown == timings_.end() || decoded == timings_.end()) {
    throw Error(fmt::format("{} gave a packet that belongs to no frame", name()));
  }
  // Reordering makes the first packets decode ahead of frame 0, at numbers that no frame has.
  const std::int64_t frames_ahead = decoded->first - decode_number;
  packet.dts = decoded->second.pts - frames_ahead * decoded->second.duration;
  packet.pts = shown->second.pts;
  packet.duration = shown->second.duration;
  timings_.erase(timings_.begin(), decoded);
}

}  // namespace framepipe
