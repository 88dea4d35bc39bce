#include "encode/codec/encoder.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "framepipe/error.h"
#include "media/pixel_format.h"

namespace framepipe::encode {
namespace {

template <typename T>
std::optional<T> stream_side_data(const media::Track& video, AVPacketSideDataType type) {
  const auto entry = video.side_data.find(type);
  if (entry == video.side_data.end() || entry->second.size() < sizeof(T)) return std::nullopt;
  T value;
  std::memcpy(&value, entry->second.data(), sizeof(T));
  return value;
}

}  // namespace

HdrMetadata HdrMetadata::of(const media::Track& video, const FrameFormat& format) {
  if (!format.color.is_hdr()) return {};
  return {
      stream_side_data<AVMasteringDisplayMetadata>(video, AV_PKT_DATA_MASTERING_DISPLAY_METADATA),
      stream_side_data<AVContentLightMetadata>(video, AV_PKT_DATA_CONTENT_LIGHT_LEVEL)};
}

Encoder::Encoder(std::string name, AVCodecID codec, EncoderRequest request, MemorySpace space)
    : name_(std::move(name)), codec_(codec), request_(std::move(request)), space_(space) {}

void Encoder::describe(AVCodecParameters& parameters) const {
  const av::CodecContext context = av::make_codec_context(nullptr);
  context->codec_type = AVMEDIA_TYPE_VIDEO;
  context->codec_id = codec_;
  describe_frames(*context, request_);
  context->pix_fmt = av::to_pixel_format(format());
  context->bit_rate = 0;
  context->has_b_frames = reorder_delay();
  av::check(avcodec_parameters_from_context(&parameters, context.get()), "describe the video");
  if (request_.global_header && !stream_header().empty())
    av::set_extradata(parameters, stream_header());
}

void Encoder::encode(const Batch& batch, const av::PacketConsumer& consume) {
  const std::int64_t first_number = frames_given_;
  for (const FrameInfo& frame : batch.frames)
    timings_[frames_given_++] = {frame.pts, frame.duration};
  encode_frames(batch, first_number, with_real_times(consume));
}

void Encoder::flush(const av::PacketConsumer& consume) { flush_frames(with_real_times(consume)); }

av::PacketConsumer Encoder::with_real_times(const av::PacketConsumer& consume) {
  return [this, &consume](av::Packet packet) {
    restore_times(*packet);
    consume(std::move(packet));
  };
}

void Encoder::restore_times(AVPacket& packet) {
  // Some encoders give no decoding time, and x265 gives a wild one for fewer than three frames.
  constexpr int kDeepestReordering = 16;
  const std::int64_t position = packets_made_++;
  const bool is_plausible = packet.dts <= packet.pts && packet.dts >= position - kDeepestReordering;
  const std::int64_t decode_number =
      is_plausible ? packet.dts : std::min(position - reorder_delay(), packet.pts);
  const auto shown = timings_.find(packet.pts);
  const auto decoded = timings_.lower_bound(decode_number);
  if (shown == timings_.end() || decoded == timings_.end()) {
    throw Error(fmt::format("{} gave a packet that belongs to no frame", name_));
  }
  // Reordering makes the first packets decode ahead of frame 0, at numbers that no frame has.
  const std::int64_t frames_ahead = decoded->first - decode_number;
  packet.dts = decoded->second.pts - frames_ahead * decoded->second.duration;
  packet.pts = shown->second.pts;
  packet.duration = shown->second.duration;
  timings_.erase(timings_.begin(), decoded);
}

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

std::span<const std::uint8_t> side_data_of(const FrameInfo& frame, AVFrameSideDataType type) {
  const auto* properties = static_cast<const AVFrame*>(frame.side_data.get());
  const AVFrameSideData* entry =
      properties != nullptr ? av_frame_get_side_data(properties, type) : nullptr;
  if (entry == nullptr) return {};
  return {entry->data, entry->size};
}

Batch make_trial_batch(const FrameFormat& format, Device& device) {
  BufferPool pool = device.make_pool(MemorySpace::kDevice);
  Batch batch = allocate_batch(format, {{.duration = 1}}, MemorySpace::kDevice, pool, 1);
  const std::unique_ptr<Stream> stream = device.make_stream();
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    stream->clear(batch.planes[plane].data, batch.planes[plane].frame_stride);
  }
  stream->synchronize();
  return batch;
}

}  // namespace framepipe::encode
