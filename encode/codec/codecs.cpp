#include "encode/codec/codecs.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "core/text.h"
#include "encode/codec/tuning.h"
#include "encode/negotiation.h"
#include "framepipe/error.h"
#include "media/compat.h"
#include "media/pixel_format.h"

namespace framepipe {
namespace {

const CodecFamily* find_family(const std::string& name) {
  const auto* family = std::find_if(kCodecFamilies.begin(), kCodecFamilies.end(),
                                    [&](const CodecFamily& each) { return each.name == name; });
  return family != kCodecFamilies.end() ? family : nullptr;
}

/// The format that the pipeline can make with the same samples as `format`.
AVPixelFormat in_native_order(AVPixelFormat format) {
  if (format == AV_PIX_FMT_BGR0) return AV_PIX_FMT_RGB24;
  if (format == AV_PIX_FMT_BGRA) return AV_PIX_FMT_RGBA;
  const bool is_big_endian = (av_pix_fmt_desc_get(format)->flags & AV_PIX_FMT_FLAG_BE) != 0;
  return is_big_endian ? av_pix_fmt_swap_endianness(format) : format;
}

std::vector<FrameFormat> formats_taken_by(const AVCodec& codec) {
  std::vector<AVPixelFormat> listed = av::pixel_formats(codec);
  if (listed.empty()) listed = {AV_PIX_FMT_YUV420P};
  std::vector<FrameFormat> formats;
  for (const AVPixelFormat each : listed) {
    if (const auto format = av::from_pixel_format(in_native_order(each))) {
      formats.push_back(*format);
    }
  }
  if (formats.empty()) {
    throw UsageError(fmt::format("{} takes no pixel format that framepipe makes", codec.name));
  }
  return formats;
}

std::string planar_name(FrameFormat format) {
  format.layout = Layout::kPlanar;
  return format.pixel_format_name();
}

[[noreturn]] void refuse_pixel_format(const AVCodec& codec, const FrameFormat& picture) {
  std::set<std::string> names;
  for (const FrameFormat& format : formats_taken_by(codec)) names.insert(planar_name(format));
  throw UsageError(fmt::format("{} cannot encode the pixel_format {}; it takes {}", codec.name,
                               planar_name(picture), text::join(names)));
}

/// Few players show these codecs' RGB, grey or alpha.
bool is_for_delivery(AVCodecID codec) {
  return codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_HEVC || codec == AV_CODEC_ID_AV1 ||
         codec == AV_CODEC_ID_VP9;
}

void set_codec_colors(AVCodecID codec, FrameFormat& format) {
  switch (codec) {
    case AV_CODEC_ID_MJPEG:  // readers assume full-range BT.601, whatever the tags say
      format.color.full_range = true;
      format.color.matrix = AVCOL_SPC_BT470BG;
      break;
    case AV_CODEC_ID_PRORES:  // these cannot say that a stream is full range
    case AV_CODEC_ID_DNXHD:
    case AV_CODEC_ID_MPEG1VIDEO:
    case AV_CODEC_ID_MPEG2VIDEO:
    case AV_CODEC_ID_MPEG4:
      if (format.model == ColorModel::kYuv) format.color.full_range = false;
      break;
    default:
      break;
  }
}

void pad_for(const AVCodec& codec, FrameFormat& format) {
  if (codec.id == AV_CODEC_ID_MJPEG || codec.id == AV_CODEC_ID_FFV1) return;
  const bool pairs_rows =
      codec.id == AV_CODEC_ID_H264 && format.field_order != FieldOrder::kProgressive;
  const int least_side = std::string_view(codec.name) == "libsvtav1" ? 64
                         : codec.id == AV_CODEC_ID_HEVC              ? 16
                                                                     : 1;
  const int width_step = codec.id == AV_CODEC_ID_PRORES ? 2 : 1 << format.chroma_shift_x;
  const int height_step = (pairs_rows ? 2 : 1) << format.chroma_shift_y;
  format.width = round_up(std::max(format.width, least_side), width_step);
  format.height = round_up(std::max(format.height, least_side), height_step);
}

}  // namespace

bool is_codec_family(const std::string& name) {
  return find_family(text::lower_case(name)) != nullptr;
}

const AVCodec& find_encoder(std::string_view name) {
  if (const CodecFamily* family = find_family(text::lower_case(name))) {
    for (const char* candidate : family->software_encoders) {
      if (const AVCodec* codec = avcodec_find_encoder_by_name(candidate)) return *codec;
    }
    throw UsageError(fmt::format("this FFmpeg has no encoder for {}; it needs {}", name,
                                 family->software_encoders[0]));
  }
  const AVCodec* codec = avcodec_find_encoder_by_name(text::lower_case(name).c_str());
  if (codec != nullptr && codec->type == AVMEDIA_TYPE_VIDEO) return *codec;
  std::vector<std::string_view> families;
  families.reserve(kCodecFamilies.size());
  for (const CodecFamily& family : kCodecFamilies) families.push_back(family.name);
  throw UsageError(fmt::format("unknown codec '{}'; use {}, or the name of an FFmpeg video encoder",
                               name, text::join(families)));
}

void check_codec_settings(const EncodeSettings& settings) {
  if (settings.crf && !(*settings.crf >= 0 && *settings.crf <= kWorstCrf)) {
    throw UsageError(fmt::format("crf must be from 0 to {}, not {}", kWorstCrf, *settings.crf));
  }
  if (settings.quality && (*settings.quality < 1 || *settings.quality > 100)) {
    throw UsageError(fmt::format("quality must be from 1 to 100, not {}", *settings.quality));
  }
  if (settings.bitrate && *settings.bitrate < 1000) {
    throw UsageError(fmt::format("bitrate is in bits a second, and must be 1000 or more, not {}",
                                 *settings.bitrate));
  }
  preset_effort(settings);
  const FrameFormat picture = with_named_samples({}, settings.pixel_format.value_or("yuv420p"));
  if (!settings.codec) return;
  const AVCodec& codec = find_encoder(*settings.codec);
  encodable_format(codec, picture, settings.pixel_format.has_value());
  apply_user_options(*av::make_codec_context(&codec), settings.options);
}

std::vector<std::string_view> unused_keys(const AVCodec& codec, const EncodeSettings& settings) {
  std::vector<std::string_view> keys;
  if (!has_rate_control(codec)) {
    if (settings.crf) keys.emplace_back("crf");
    if (settings.preset) keys.emplace_back("preset");
    if (settings.bitrate) keys.emplace_back("bitrate");
  }
  if (settings.quality && codec.id != AV_CODEC_ID_MJPEG) keys.emplace_back("quality");
  return keys;
}

FrameFormat encodable_format(const AVCodec& codec, const FrameFormat& picture, bool is_exact) {
  const std::vector<FrameFormat> choices = formats_taken_by(codec);
  FrameFormat wanted = picture;
  if (!is_exact && is_for_delivery(codec.id)) {
    wanted.has_alpha = false;
    if (picture.model != ColorModel::kYuv) {
      wanted.model = ColorModel::kYuv;
      wanted.chroma_shift_x = wanted.chroma_shift_y = 1;
    }
  }
  FrameFormat format = with_samples(picture, nearest_format(wanted, choices));
  if (is_exact && planar_name(format) != planar_name(picture)) refuse_pixel_format(codec, picture);
  set_codec_colors(codec.id, format);
  pad_for(codec, format);
  return format;
}

AVPixelFormat encoder_pixel_format(const AVCodec& codec, const FrameFormat& format) {
  const AVPixelFormat native = av::to_pixel_format(format);
  AVPixelFormat chosen = native;
  for (const AVPixelFormat listed : av::pixel_formats(codec)) {
    if (listed == native) return native;
    if (in_native_order(listed) == native) chosen = listed;
  }
  return chosen;
}

}  // namespace framepipe
