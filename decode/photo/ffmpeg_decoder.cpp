#include <utility>

#include "core/bytes.h"
#include "decode/codec/decoder.h"
#include "decode/codec/frame_converter.h"
#include "decode/limits.h"
#include "decode/photo/colors.h"
#include "decode/photo/decoders.h"
#include "framepipe/error.h"
#include "media/call_scope.h"
#include "media/pixel_format.h"

namespace framepipe::decode {
namespace {

/// Not yet opened.
av::CodecContext make_image_context(AVCodecID codec) {
  av::CodecParameters parameters = av::make_parameters();
  parameters->codec_type = AVMEDIA_TYPE_VIDEO;
  parameters->codec_id = codec;
  const AVCodec& decoder = find_software_decoder(*parameters);
  return make_decoder_context(decoder, {.codec = std::move(parameters), .time_base = {1, 1}});
}

/// Null if the decoder refuses the file.
av::Frame decode_image(AVCodecContext& context, const AVPacket& file) {
  av::check(avcodec_open2(&context, nullptr, nullptr), "open its decoder");
  av::Frame frame = av::make_frame();
  int status = avcodec_send_packet(&context, &file);
  if (status >= 0) status = avcodec_send_packet(&context, nullptr);
  if (status >= 0) status = avcodec_receive_frame(&context, frame.get());
  check_frame_size(context.width, context.height);
  return status >= 0 ? std::move(frame) : nullptr;
}

class FfmpegPhotoDecoder final : public PhotoDecoder {
 public:
  FfmpegPhotoDecoder(const AVPacket& file, AVCodecID codec) {
    const av::CallScope scope;
    const auto decode_file = [&](bool is_strict) {
      const av::CodecContext context = make_image_context(codec);
      context->get_buffer2 = get_checked_buffer;
      if (is_strict) {
        context->err_recognition = AV_EF_EXPLODE;
        context->discard_damaged_percentage = 0;
      }
      frame_ = decode_image(*context, file);
    };
    decode_file(true);
    const bool has_errors = !frame_ || frame_->decode_error_flags != 0;
    if (!frame_) decode_file(false);
    const std::string& logged = scope.logged_error();
    // The TIFF decoder only logs that it cannot read a layout, and gives a black frame.
    if (!frame_ || (codec == AV_CODEC_ID_TIFF && !logged.empty()))
      throw Error(explain_failure(logged, "it cannot be decoded"));
    if (has_errors) info().note_damage(explain_failure(logged, "part of it cannot be decoded"));
    describe_frame();
  }

  void decode(const Batch& target) override { FrameConverter().convert(*frame_, target); }

 private:
  void describe_frame() {
    PhotoInfo& about = info();
    about.format = planar_format_of(*frame_);
    about.format.field_order = FieldOrder::kProgressive;  // FFmpeg flags an interlaced PNG
    about.working_bytes = frame_bytes(about.format);
    if (const auto* entry = av_frame_get_side_data(frame_.get(), AV_FRAME_DATA_ICC_PROFILE))
      about.set_color_profile(as_text({entry->data, entry->size}));
    if (const auto* entry = av_frame_get_side_data(frame_.get(), AV_FRAME_DATA_DISPLAYMATRIX))
      about.format.orientation = orientation_of({entry->data, entry->size});
    for (const AVFrameSideDataType type :
         {AV_FRAME_DATA_MASTERING_DISPLAY_METADATA, AV_FRAME_DATA_CONTENT_LIGHT_LEVEL}) {
      if (const auto* entry = av_frame_get_side_data(frame_.get(), type))
        about.add_side_data(type, as_text({entry->data, entry->size}));
    }
    if (av::has_float_samples(static_cast<AVPixelFormat>(frame_->format)))
      about.changes.emplace_back(kFloatsAreRounded);
  }

  av::Frame frame_;
};

}  // namespace

std::unique_ptr<PhotoDecoder> open_with_ffmpeg(const AVPacket& file, AVCodecID codec) {
  return std::make_unique<FfmpegPhotoDecoder>(file, codec);
}

FrameFormat glance_with_ffmpeg(const AVPacket& start, AVCodecID codec) {
  // A decoder has read the header by the time it asks for a buffer.
  const av::CodecContext context = make_image_context(codec);
  context->get_buffer2 = [](AVCodecContext*, AVFrame*, int) { return AVERROR_EXIT; };
  context->log_level_offset += AV_LOG_TRACE;  // the errors are of our making
  decode_image(*context, start);
  if (context->pix_fmt == AV_PIX_FMT_PAL8) {  // only its samples show whether it has alpha
    const auto whole = open_with_ffmpeg(start, codec);
    if (!whole->info().damage.empty()) throw Error(whole->info().damage);
    return whole->info().format;
  }
  const av::Frame frame = av::make_frame();
  frame->format = context->pix_fmt;
  frame->width = context->width;
  frame->height = context->height;
  frame->color_range = context->color_range;
  frame->colorspace = context->colorspace;
  return planar_format_of(*frame);
}

}  // namespace framepipe::decode
