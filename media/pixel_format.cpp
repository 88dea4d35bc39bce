#include "media/pixel_format.h"

#include <string>

namespace framepipe::av {

AVPixelFormat to_pixel_format(const FrameFormat& format) {
  if (format.coefficients) return AV_PIX_FMT_NONE;
  if (format.model == ColorModel::kGray && format.has_alpha) {
    if (format.layout != Layout::kPacked) return AV_PIX_FMT_NONE;
    return format.depth == 8    ? AV_PIX_FMT_YA8
           : format.depth == 16 ? AV_PIX_FMT_YA16
                                : AV_PIX_FMT_NONE;
  }
  const bool is_packed_rgb = format.layout == Layout::kPacked && format.model == ColorModel::kRgb;
  if (is_packed_rgb && format.depth != 8 && format.depth != 16) return AV_PIX_FMT_NONE;
  return av_get_pix_fmt(format.pixel_format_name().c_str());  // adds the machine's byte order
}

std::optional<FrameFormat> from_pixel_format(AVPixelFormat pixel_format) {
  const char* known_name = av_get_pix_fmt_name(pixel_format);
  if (known_name == nullptr) return std::nullopt;
  std::string name = known_name;
  if (name.starts_with("yuvj")) pixel_format = av_get_pix_fmt(name.erase(3, 1).c_str());
  std::optional<FrameFormat> format = with_pixel_format({}, name);
  if (!format) return std::nullopt;
  for (const Layout layout : {Layout::kPlanar, Layout::kSemiPlanar, Layout::kPacked}) {
    format->layout = layout;
    if (to_pixel_format(*format) == pixel_format) return format;
  }
  return std::nullopt;
}

bool has_float_samples(AVPixelFormat pixel_format) {
  const AVPixFmtDescriptor* about = av_pix_fmt_desc_get(pixel_format);
  return about != nullptr && (about->flags & AV_PIX_FMT_FLAG_FLOAT) != 0;
}

int data_index(const FrameFormat& format, int plane) {
  const bool is_planar_rgb = format.model == ColorModel::kRgb && format.layout == Layout::kPlanar;
  return is_planar_rgb && plane < 3 ? (plane + 2) % 3 : plane;
}

Batch view_of(const AVFrame& frame, const FrameFormat& format, MemorySpace space) {
  Batch batch{.format = format, .space = space, .frames = std::vector<FrameInfo>(1)};
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    const PlaneShape shape = format.plane_shape(plane);
    const int index = data_index(format, plane);
    const std::int64_t pitch = frame.linesize[index];
    batch.planes[plane] = {reinterpret_cast<std::byte*>(frame.data[index]),
                           pitch,
                           pitch * shape.height,
                           shape.width,
                           shape.height,
                           1,
                           shape.type};
  }
  return batch;
}

void point_at(const Batch& batch, int index, AVFrame& target) {
  for (int plane = 0; plane < batch.format.plane_count(); ++plane) {
    const int slot = data_index(batch.format, plane);
    target.data[slot] = batch.planes[plane].row<std::uint8_t>(index, 0);
    target.linesize[slot] = static_cast<int>(batch.planes[plane].pitch);
  }
}

}  // namespace framepipe::av
