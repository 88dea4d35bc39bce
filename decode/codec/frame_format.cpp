#include "decode/codec/frame_format.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>

#include "framepipe/error.h"
#include "media/compat.h"

namespace framepipe::decode {
namespace {

bool palette_has_alpha(const AVFrame& frame) {
  const std::span palette(reinterpret_cast<const std::uint32_t*>(frame.data[1]), AVPALETTE_COUNT);
  const auto is_clear = [&](std::uint8_t index) { return palette[index] >> 24 != 0xFF; };
  for (std::ptrdiff_t y = 0; y < frame.height; ++y) {
    const std::uint8_t* row = frame.data[0] + y * frame.linesize[0];
    if (std::any_of(row, row + frame.width, is_clear)) return true;
  }
  return false;
}

ColorTags color_of(const AVFrame& frame, ColorModel model, std::string_view pixel_format) {
  ColorTags color{.matrix = frame.colorspace,
                  .primaries = frame.color_primaries,
                  .transfer = frame.color_trc,
                  .chroma_location = frame.chroma_location};
  // 0 is reserved for these two, and some decoders leave it there.
  if (color.primaries == 0) color.primaries = ColorTags::kUnspecified;
  if (color.transfer == 0) color.transfer = ColorTags::kUnspecified;
  if (color.matrix == ColorTags::kRgbMatrix) color.matrix = ColorTags::kUnspecified;
  if (model == ColorModel::kRgb) color.matrix = ColorTags::kRgbMatrix;
  color.full_range = model == ColorModel::kRgb || pixel_format.starts_with("yuvj") ||
                     frame.color_range == AVCOL_RANGE_JPEG ||
                     (model == ColorModel::kGray && frame.color_range != AVCOL_RANGE_MPEG);
  return color;
}

}  // namespace

FrameFormat planar_format_of(const AVFrame& frame) {
  const AVPixFmtDescriptor* about = av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
  if (about == nullptr || about->nb_components == 0) throw Error("its pixel format is unknown");
  const auto has = [&](int flag) { return (about->flags & flag) != 0; };
  const std::string_view name = about->name;

  FrameFormat format{.width = frame.width, .height = frame.height};
  if (has(AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL) || name.starts_with("xyz")) {
    format.model = ColorModel::kRgb;
  } else if (about->nb_components <= 2) {
    format.model = ColorModel::kGray;
  } else {
    format.chroma_shift_x = about->log2_chroma_w;
    format.chroma_shift_y = about->log2_chroma_h;
  }
  format.has_alpha =
      has(AV_PIX_FMT_FLAG_PAL) ? palette_has_alpha(frame) : has(AV_PIX_FMT_FLAG_ALPHA);
  // A Bayer format shares its bits out among the colours.
  const int depth =
      has(AV_PIX_FMT_FLAG_BAYER) ? av_get_bits_per_pixel(about) : about->comp[0].depth;
  format.depth = std::clamp(depth, 8, 16);
  format.color = color_of(frame, format.model, name);

  if (frame.sample_aspect_ratio.num > 0 && frame.sample_aspect_ratio.den > 0)
    format.sample_aspect = av::from_av(frame.sample_aspect_ratio);
  if (const av::Interlacing fields = av::interlacing(frame); fields.interlaced)
    format.field_order = fields.top_first ? FieldOrder::kTopFirst : FieldOrder::kBottomFirst;
  return format;
}

bool same_samples(const FrameFormat& one, const FrameFormat& other) {
  return one.width == other.width && one.height == other.height && one.model == other.model &&
         one.depth == other.depth && one.chroma_shift_x == other.chroma_shift_x &&
         one.chroma_shift_y == other.chroma_shift_y && one.has_alpha == other.has_alpha &&
         one.color.full_range == other.color.full_range;
}

Orientation orientation_of(std::span<const std::uint8_t> display_matrix) {
  std::array<std::int32_t, 9> matrix{};
  if (display_matrix.size() < sizeof matrix) return {};
  std::memcpy(matrix.data(), display_matrix.data(), sizeof matrix);
  // The first row is where the stored x axis points on the screen, whose y runs down.
  const double x = matrix[0];
  const double y = matrix[1];
  const bool mirrored = x * matrix[4] - y * matrix[3] < 0;
  const double angle = mirrored ? std::atan2(-y, -x) : std::atan2(y, x);
  return {static_cast<int>(std::lround(angle / (std::numbers::pi / 2)) + 4) % 4, mirrored};
}

}  // namespace framepipe::decode
