#include "decode/codec/frame_converter.h"

extern "C" {
#include <libswscale/swscale.h>
}

#include <fmt/core.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>
#include <string_view>
#include <vector>
#include "framepipe/error.h"
#include "media/compat.h"
#include "media/pixel_format.h"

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

const AVPixFmtDescriptor& descriptor_of(const AVFrame& frame) {
  return *av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format));
}

/// True if each component can be read out as it is.
bool has_plain_samples(const AVFrame& frame) {
  const AVPixFmtDescriptor& about = descriptor_of(frame);
  return (about.flags & (AV_PIX_FMT_FLAG_FLOAT | AV_PIX_FMT_FLAG_BAYER)) == 0 &&
         about.comp[0].depth <= 16 && !std::string_view(about.name).starts_with("xyz") &&
         frame.format != AV_PIX_FMT_UYYVYY411;
}

void look_up_palette(const AVFrame& frame, int component, const Plane& plane) {
  constexpr std::array kShifts{16, 8, 0, 24};  // entries are ARGB
  const auto* palette = reinterpret_cast<const std::uint32_t*>(frame.data[1]);
  for (int y = 0; y < plane.height; ++y) {
    const std::uint8_t* from = frame.data[0] + std::ptrdiff_t{y} * frame.linesize[0];
    std::transform(from, from + plane.width, plane.row<std::uint8_t>(0, y),
                   [&](std::uint8_t index) { return palette[index] >> kShifts[component]; });
  }
}

/// For components that fill whole samples of the machine's byte order.
template <typename T>
void pick_samples(const AVFrame& frame, const AVComponentDescriptor& layout, const Plane& plane) {
  const int step = layout.step;
  const int width = plane.width;
  for (int y = 0; y < plane.height; ++y) {
    const std::uint8_t* from =
        frame.data[layout.plane] + std::ptrdiff_t{y} * frame.linesize[layout.plane] + layout.offset;
    T* to = plane.row<T>(0, y);
    if (step == sizeof(T)) {
      std::memcpy(to, from, plane.row_bytes());
    } else {
      for (int x = 0; x < width; ++x) std::memcpy(to + x, from + x * step, sizeof(T));
    }
  }
}

/// For any other component. One of fewer bits than `depth` is stretched over the whole range.
void read_samples(const AVFrame& frame, int component, const Plane& plane, int depth) {
  const AVPixFmtDescriptor& about = descriptor_of(frame);
  const unsigned from_max = (1U << about.comp[component].depth) - 1;
  const unsigned to_max = (1U << depth) - 1;
  const unsigned inversion = frame.format == AV_PIX_FMT_MONOWHITE ? 1 : 0;
  std::array<const std::uint8_t*, 4> data{frame.data[0], frame.data[1], frame.data[2],
                                          frame.data[3]};
  std::vector<std::uint16_t> line(plane.width);
  for (int y = 0; y < plane.height; ++y) {
    av_read_image_line2(line.data(), data.data(), frame.linesize, &about, 0, y, component,
                        plane.width, 0, sizeof line[0]);
    if (from_max != to_max) {
      for (std::uint16_t& value : line)
        value = ((value ^ inversion) * to_max + from_max / 2) / from_max;
    }
    if (plane.type == SampleType::kU8) {
      std::copy(line.begin(), line.end(), plane.row<std::uint8_t>(0, y));
    } else {
      std::copy(line.begin(), line.end(), plane.row<std::uint16_t>(0, y));
    }
  }
}

/// FFmpeg orders a format's components as we order planes.
void unpack(const AVFrame& frame, const Batch& target) {
  const AVPixFmtDescriptor& about = descriptor_of(frame);
  const int depth = target.format.depth;
  for (int component = 0; component < target.format.plane_count(); ++component) {
    const Plane& plane = target.planes[component];
    const AVComponentDescriptor& layout = about.comp[component];
    const bool is_whole = layout.depth == depth && layout.shift == 0 &&
                          (about.flags & (AV_PIX_FMT_FLAG_BE | AV_PIX_FMT_FLAG_BITSTREAM)) == 0 &&
                          (depth % 8 == 0 || layout.step == 2);
    if (frame.format == AV_PIX_FMT_PAL8) {
      look_up_palette(frame, component, plane);
    } else if (!is_whole) {
      read_samples(frame, component, plane, depth);
    } else if (depth == 8) {
      pick_samples<std::uint8_t>(frame, layout, plane);
    } else {
      pick_samples<std::uint16_t>(frame, layout, plane);
    }
  }
}

/// A format that swscale writes and `unpack` reads. It is packed where that can be, because swscale
/// turns Bayer and palette frames straight into packed RGB but into planar RGB by way of YUV.
AVPixelFormat scaler_format(FrameFormat format) {
  const AVPixelFormat planar = av::to_pixel_format(format);
  if (format.model == ColorModel::kYuv) return planar;
  format.layout = Layout::kPacked;
  const AVPixelFormat packed = av::to_pixel_format(format);
  return packed != AV_PIX_FMT_NONE ? packed : planar;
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

void FrameConverter::convert(const AVFrame& frame, const Batch& target) {
  FrameFormat own = planar_format_of(frame);
  if (frame.format == AV_PIX_FMT_PAL8) own.has_alpha = target.format.has_alpha;
  const bool fits = has_plain_samples(frame) && same_samples(own, target.format);
  unpack(fits ? frame : rescale(frame, own, target.format), target);
}

const AVFrame& FrameConverter::rescale(const AVFrame& frame, const FrameFormat& from,
                                       const FrameFormat& to) {
  const AVPixelFormat pixel_format = scaler_format(to);
  if (pixel_format != AV_PIX_FMT_NONE) {
    scaler_.reset(sws_getCachedContext(
        scaler_.release(), frame.width, frame.height, static_cast<AVPixelFormat>(frame.format),
        to.width, to.height, pixel_format,
        SWS_BICUBIC | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_FULL_CHR_H_INP, nullptr, nullptr,
        nullptr));
  }
  if (!scaler_) {
    throw Error(fmt::format("could not convert {}x{} {} frames to {}", frame.width, frame.height,
                            descriptor_of(frame).name, to.describe()));
  }
  constexpr int kUnchanged = 1 << 16;  // contrast and saturation
  const int* matrix =
      sws_getCoefficients(from.model == ColorModel::kYuv ? from.color.matrix : to.color.matrix);
  sws_setColorspaceDetails(scaler_.get(), matrix, static_cast<int>(from.color.full_range), matrix,
                           static_cast<int>(to.color.full_range), 0, kUnchanged, kUnchanged);

  if (!scaled_) {
    scaled_ = av::make_frame();
    scaled_->format = pixel_format;
    scaled_->width = to.width;
    scaled_->height = to.height;
    av::check(av_frame_get_buffer(scaled_.get(), 0), "make room to scale a frame");
  }
  av::check(sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, scaled_->data,
                      scaled_->linesize),
            "scale a frame");
  return *scaled_;
}

}  // namespace framepipe::decode
