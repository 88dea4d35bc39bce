#include "encode/negotiation.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "core/text.h"
#include "framepipe/error.h"

namespace framepipe::encode {
namespace {

int chroma_lost(const FrameFormat& from, const FrameFormat& to) {
  if (from.model == ColorModel::kGray) return 0;
  return std::max(0, to.chroma_shift_x - from.chroma_shift_x) +
         std::max(0, to.chroma_shift_y - from.chroma_shift_y);
}

/// Lower is better; earlier members matter more.
auto conversion_cost(const FrameFormat& from, const FrameFormat& to) {
  const bool loses_color = from.model != ColorModel::kGray && to.model == ColorModel::kGray;
  const int bits_lost = std::max(0, from.depth - to.depth);
  const bool loses_alpha = from.has_alpha && !to.has_alpha;
  const bool changes_model = from.model != to.model;
  const int chroma_density = -to.chroma_shift_x - to.chroma_shift_y;
  return std::tuple(loses_color, bits_lost, chroma_lost(from, to), loses_alpha, changes_model,
                    to.has_alpha, to.depth, chroma_density, to.layout);
}

std::string planar_name(FrameFormat format) {
  format.layout = Layout::kPlanar;
  return format.pixel_format_name();
}

std::string format_names(const EncoderBackend& backend) {
  std::set<std::string> names;
  for (const FrameFormat& format : backend.formats) names.insert(planar_name(format));
  return text::join(names);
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

void pad_for(const EncoderBackend& backend, FrameFormat& format) {
  if (backend.codec == AV_CODEC_ID_MJPEG || backend.codec == AV_CODEC_ID_FFV1) return;
  const bool pairs_rows =
      backend.codec == AV_CODEC_ID_H264 && format.field_order != FieldOrder::kProgressive;
  const int width_step = backend.codec == AV_CODEC_ID_PRORES ? 2 : 1 << format.chroma_shift_x;
  const int height_step = (pairs_rows ? 2 : 1) << format.chroma_shift_y;
  format.width = round_up(std::max(format.width, backend.least_side), width_step);
  format.height = round_up(std::max(format.height, backend.least_side), height_step);
}

}  // namespace

FrameFormat as_picture(FrameFormat format) {
  format.coefficients.reset();
  return format;
}

FrameFormat upright(FrameFormat format) {
  if (format.orientation.swaps_axes()) {
    std::swap(format.width, format.height);
    std::swap(format.sample_aspect.num, format.sample_aspect.den);
  }
  if (format.orientation.quarter_turns != 0) format.field_order = FieldOrder::kProgressive;
  format.orientation = {};
  return format;
}

FrameFormat with_samples(FrameFormat picture, const FrameFormat& samples) {
  if (samples.model == ColorModel::kRgb && picture.model != ColorModel::kRgb) {
    picture.color.matrix = ColorTags::kRgbMatrix;
    picture.color.full_range = true;
    picture.color.chroma_location = 0;
  } else if (samples.model == ColorModel::kYuv && picture.model == ColorModel::kRgb) {
    constexpr int kBt2020 = 9;  // as primaries and as a matrix
    picture.color.matrix = picture.color.primaries == kBt2020 ? kBt2020 : ColorTags::kBt709;
    picture.color.full_range = false;
  } else if (samples.model != ColorModel::kRgb && picture.color.matrix == ColorTags::kRgbMatrix) {
    picture.color.matrix = ColorTags::kBt709;
  }
  picture.model = samples.model;
  picture.depth = samples.depth;
  picture.chroma_shift_x = samples.chroma_shift_x;
  picture.chroma_shift_y = samples.chroma_shift_y;
  picture.has_alpha = samples.has_alpha;
  picture.layout = samples.layout;
  return picture;
}

FrameFormat nearest_format(const FrameFormat& picture, const std::vector<FrameFormat>& choices) {
  const auto is_nearer = [&](const FrameFormat& left, const FrameFormat& right) {
    return conversion_cost(picture, left) < conversion_cost(picture, right);
  };
  return with_samples(picture, *std::min_element(choices.begin(), choices.end(), is_nearer));
}

FrameFormat with_named_samples(const FrameFormat& picture, std::string_view name) {
  std::string plain_name = text::lower_case(name);
  const bool is_full_range = plain_name.starts_with("yuvj");
  if (is_full_range) plain_name.erase(3, 1);
  const std::optional<FrameFormat> samples = with_pixel_format({}, plain_name);
  if (!samples) {
    throw UsageError(fmt::format(
        "unknown pixel_format '{}'; use a name such as yuv420p, yuv422p10le, gray16 or rgb24",
        name));
  }
  FrameFormat format = with_samples(picture, *samples);
  format.color.full_range |= is_full_range;
  return format;
}

FrameFormat encodable_format(const EncoderBackend& backend, const FrameFormat& picture,
                             bool is_exact) {
  if (backend.formats.empty()) {
    throw UsageError(fmt::format("{} takes no pixel format that framepipe makes", backend.name));
  }
  FrameFormat wanted = picture;
  if (!is_exact && is_for_delivery(backend.codec)) {
    wanted.has_alpha = false;
    if (picture.model != ColorModel::kYuv) {
      wanted.model = ColorModel::kYuv;
      wanted.chroma_shift_x = wanted.chroma_shift_y = 1;
    }
  }
  // Such an encoder would cut the low bits off, where a conversion rounds.
  if (!is_exact) wanted.depth = std::min(wanted.depth, backend.most_bits);
  FrameFormat format = with_samples(picture, nearest_format(wanted, backend.formats));
  if (is_exact && planar_name(format) != planar_name(picture)) {
    throw UsageError(fmt::format("{} cannot encode the pixel_format {}; it takes {}", backend.name,
                                 planar_name(picture), format_names(backend)));
  }
  if (!backend.may_reduce && (format.depth < wanted.depth || chroma_lost(wanted, format) > 0)) {
    throw UsageError(fmt::format("{} takes only {}, not {}; set pixel_format to convert the frames",
                                 backend.name, format_names(backend), planar_name(picture)));
  }
  set_codec_colors(backend.codec, format);
  pad_for(backend, format);
  return format;
}

Obstacle format_obstacle(const EncoderBackend& backend, const FrameFormat& format) {
  const auto is_same = [&](const FrameFormat& taken) {
    return planar_name(taken) == planar_name(format);
  };
  if (std::none_of(backend.formats.begin(), backend.formats.end(), is_same)) {
    return fmt::format("it does not take {}", planar_name(format));
  }
  FrameFormat padded = format;
  pad_for(backend, padded);
  if (padded != format) return fmt::format("it does not take {}x{}", format.width, format.height);
  return std::nullopt;
}

void warn_of_changes(const SinkSetup& setup, std::string_view writer, const FrameFormat& picture,
                     const FrameFormat& taken) {
  if (taken.depth < picture.depth) {
    setup.warn(fmt::format("{} cannot hold {} bits; the depth is reduced to {}", writer,
                           picture.depth, taken.depth));
  }
  if (picture.model == ColorModel::kYuv && chroma_lost(picture, taken) > 0) {
    setup.warn(fmt::format("{} cannot hold {}; chroma is reduced to {}", writer,
                           picture.pixel_format_name(), taken.pixel_format_name()));
  }
  if (picture.has_alpha && !taken.has_alpha) {
    setup.warn(fmt::format("{} cannot hold the alpha channel; it is dropped", writer));
  }
  if (taken.width != picture.width || taken.height != picture.height) {
    setup.warn(fmt::format("{} cannot take {}x{}; the frame is padded to {}x{}", writer,
                           picture.width, picture.height, taken.width, taken.height));
  }
}

}  // namespace framepipe::encode
