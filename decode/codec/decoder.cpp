#include "decode/codec/decoder.h"

#include <fmt/core.h>

#include <algorithm>

#include "framepipe/error.h"
#include "media/compat.h"

namespace framepipe::decode {

void Decoder::rethrow_failure() {
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

void Decoder::keep_failure() {
  const std::scoped_lock lock(mutex_);
  if (!failure_) failure_ = std::current_exception();
}

const AVCodec& find_software_decoder(const AVCodecParameters& codec) {
  const AVCodec* decoder = avcodec_find_decoder(codec.codec_id);
  if (decoder == nullptr) {
    throw Error(fmt::format("this FFmpeg has no decoder for its video ({})",
                            avcodec_get_name(codec.codec_id)));
  }
  return *decoder;
}

const AVCodec* find_nvdec_decoder(AVCodecID codec) {
  // FFmpeg's own decoder has the codec's name. The default may be another library's, as for AV1.
  const AVCodec* decoder = avcodec_find_decoder_by_name(avcodec_get_name(codec));
  for (int index = 0; decoder != nullptr; ++index) {
    const AVCodecHWConfig* config = avcodec_get_hw_config(decoder, index);
    if (config == nullptr) break;
    if (config->device_type == AV_HWDEVICE_TYPE_CUDA) return decoder;
  }
  return nullptr;
}

bool offers_nvdec(const AVPixelFormat* offered) {
  while (*offered != AV_PIX_FMT_NONE && *offered != AV_PIX_FMT_CUDA) ++offered;
  return *offered == AV_PIX_FMT_CUDA;
}

bool is_like_first_frame(const AVCodecContext& context, const VideoTraits& video) {
  return context.width == video.format.width && context.height == video.format.height &&
         context.sw_pix_fmt == video.pixel_format;
}

av::CodecContext make_decoder_context(const AVCodec& codec, const VideoTraits& video) {
  av::CodecContext context = av::make_decoder(codec, *video.codec, video.time_base);
  context->thread_count = 1;
  context->max_pixels = std::int64_t{kMaxFrameSide} * kMaxFrameSide;
  // Unless frames may be unaligned, a crop on the left is rounded down.
  context->flags |= AV_CODEC_FLAG_UNALIGNED | av::kKeepLabelsFlag;
  return context;
}

int get_checked_buffer(AVCodecContext* context, AVFrame* frame, int flags) {
  if (std::max(context->width, context->height) > kMaxFrameSide) return AVERROR(EINVAL);
  return avcodec_default_get_buffer2(context, frame, flags);
}

av::Frame properties_of(const AVFrame& frame) {
  av::Frame properties = av::make_frame();
  av::check(av_frame_copy_props(properties.get(), &frame), "copy a frame's properties");
  return properties;
}

}  // namespace framepipe::decode
