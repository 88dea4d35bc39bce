#include "decode/photo/fitting.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "decode/codec/frame_converter.h"
#include "decode/photo/colors.h"
#include "media/pixel_format.h"

namespace framepipe::decode {
namespace {

unsigned sample_at(const Plane& plane, int x, int y) {
  return plane.type == SampleType::kU8 ? plane.row<std::uint8_t>(0, y)[x]
                                       : plane.row<std::uint16_t>(0, y)[x];
}

template <typename ValueAt>
void fill_plane(const Plane& plane, const ValueAt& value_at) {
  for (int y = 0; y < plane.height; ++y) {
    for (int x = 0; x < plane.width; ++x) {
      if (plane.type == SampleType::kU8) {
        plane.row<std::uint8_t>(0, y)[x] = value_at(x, y);
      } else {
        plane.row<std::uint16_t>(0, y)[x] = value_at(x, y);
      }
    }
  }
}

/// What to do to a frame that is stored as `own`, to store it as `wanted`.
Orientation turn_between(Orientation own, Orientation wanted) {
  const int turns = own.quarter_turns - wanted.quarter_turns;
  return {((wanted.mirrored ? -turns : turns) + 4) % 4, own.mirrored != wanted.mirrored};
}

/// `image`, stored in the orientation `wanted`. A quarter turn needs chroma that is subsampled
/// alike on both axes.
Batch turned(const Batch& image, Orientation wanted) {
  const Orientation turn = turn_between(image.format.orientation, wanted);
  FrameFormat format = image.format;
  format.orientation = wanted;
  if (turn.swaps_axes()) std::swap(format.width, format.height);
  Batch result = make_scratch_frame(format);
  for (int index = 0; index < format.plane_count(); ++index) {
    const Plane& from = image.planes[index];
    const bool flips_x = (turn.quarter_turns >= 2) != turn.mirrored;
    const bool flips_y = turn.quarter_turns == 1 || turn.quarter_turns == 2;
    fill_plane(result.planes[index], [&](int x, int y) {
      if (turn.swaps_axes()) std::swap(x, y);
      return sample_at(from, flips_x ? from.width - 1 - x : x, flips_y ? from.height - 1 - y : y);
    });
  }
  return result;
}

/// True if each plane of `to` is one of `from`'s at another depth, or is constant.
bool needs_only_copies(const FrameFormat& from, const FrameFormat& to) {
  const bool has_like_planes = from.model == to.model && from.chroma_shift_x == to.chroma_shift_x &&
                               from.chroma_shift_y == to.chroma_shift_y &&
                               (from.model != ColorModel::kYuv || from.depth == to.depth);
  return from.width == to.width && from.height == to.height &&
         from.color.full_range == to.color.full_range &&
         (has_like_planes || from.model == ColorModel::kGray);
}

/// swscale would take these samples through YUV, and round them.
void copy_planes(const Batch& image, const Batch& target) {
  const FrameFormat& from = image.format;
  const FrameFormat& to = target.format;
  for (int index = 0; index < to.plane_count(); ++index) {
    const bool is_alpha = index == to.color_planes();
    if (is_alpha ? !from.has_alpha : to.is_chroma(index) && !from.is_chroma(index)) {
      fill_plane(target.planes[index],
                 [&](int, int) { return is_alpha ? to.max_value() : to.mid_value(); });
      continue;
    }
    const Plane& source =
        image.planes[is_alpha ? from.color_planes() : std::min(index, from.color_planes() - 1)];
    fill_plane(target.planes[index], [&](int x, int y) {
      return stretched(sample_at(source, x, y), from.max_value(), to.max_value());
    });
  }
}

void convert_samples(Batch image, const Batch& target) {
  FrameFormat& format = image.format;
  if (needs_only_copies(format, target.format)) return copy_planes(image, target);
  if (format.model == ColorModel::kGray && format.has_alpha) {  // FFmpeg has no such planes
    image.planes = {image.planes[0], image.planes[0], image.planes[0], image.planes[1]};
    format.model = ColorModel::kRgb;
  }
  const av::Frame frame = av::make_frame();
  frame->format = av::to_pixel_format(format);
  frame->width = format.width;
  frame->height = format.height;
  frame->color_range = format.color.full_range ? AVCOL_RANGE_JPEG : AVCOL_RANGE_MPEG;
  frame->colorspace = static_cast<AVColorSpace>(format.color.matrix);
  av::point_at(image, 0, *frame);
  FrameConverter().convert(*frame, target);
}

}  // namespace

FrameFormat widened(FrameFormat format, const FrameFormat& other) {
  const FrameFormat before = format;
  if (other.model > format.model) {
    format.model = other.model;
    format.color = other.color;
    format.chroma_shift_x = other.chroma_shift_x;
    format.chroma_shift_y = other.chroma_shift_y;
  } else if (other.model == format.model) {
    format.chroma_shift_x = std::min(format.chroma_shift_x, other.chroma_shift_x);
    format.chroma_shift_y = std::min(format.chroma_shift_y, other.chroma_shift_y);
  }
  format.color.full_range = before.color.full_range || other.color.full_range;
  format.has_alpha |= other.has_alpha;
  if (other.depth > format.depth) format.depth = other.depth;
  if (format == before) return format;

  // Not every mixture has a pixel format, and RGB holds them all.
  if (format.has_alpha && format.depth > 8) format.depth = 16;
  if (format.model == ColorModel::kYuv && av::to_pixel_format(format) == AV_PIX_FMT_NONE) {
    format.model = ColorModel::kRgb;
    format.color = kRgbColors;
    format.chroma_shift_x = format.chroma_shift_y = 0;
  }
  return format;
}

bool fits_as_it_is(const FrameFormat& own, const FrameFormat& common) {
  return same_samples(own, common) && own.orientation == common.orientation;
}

bool differs_in_size(const FrameFormat& own, const FrameFormat& common) {
  const bool is_across = own.orientation.swaps_axes() != common.orientation.swaps_axes();
  return (is_across ? own.height : own.width) != common.width ||
         (is_across ? own.width : own.height) != common.height;
}

std::vector<std::string> changes_in_fitting(const FrameFormat& own, const FrameFormat& common) {
  std::vector<std::string> changes;
  if (!same_samples(widened(common, own), common)) {
    changes.push_back(fmt::format("its {} is reduced to the first image's {}",
                                  own.pixel_format_name(), common.pixel_format_name()));
  }
  if (own.color.is_hdr() != common.color.is_hdr())
    changes.emplace_back(
        "only one of it and the first image is HDR, and it is shown as that one is");
  const bool is_across = own.orientation.swaps_axes() != common.orientation.swaps_axes();
  const Rational aspect = own.sample_aspect;
  if ((is_across ? Rational{aspect.den, aspect.num} : aspect).value() !=
      common.sample_aspect.value())
    changes.emplace_back("its pixels are given the first image's aspect");
  return changes;
}

void fit(const Batch& image, const Batch& target) {
  const Orientation wanted = target.format.orientation;
  FrameFormat format = image.format;
  if (format.orientation == wanted) return convert_samples(image, target);
  // A flip would move subsampled chroma against luma if a side is no multiple of its step.
  const int step = 1 << format.chroma_shift_x;
  if (format.chroma_shift_x == format.chroma_shift_y && format.width % step == 0 &&
      format.height % step == 0) {
    return convert_samples(turned(image, wanted), target);
  }
  format.chroma_shift_x = format.chroma_shift_y = 0;
  const Batch full = make_scratch_frame(format);
  convert_samples(image, full);
  convert_samples(turned(full, wanted), target);
}

Batch make_scratch_frame(const FrameFormat& format) {
  BufferPool pool([](std::size_t bytes) {
    constexpr std::size_t kOverread = 128;  // swscale's
    const auto memory = std::make_shared<std::vector<std::byte>>(bytes + kOverread);
    return Buffer(memory, memory->data());
  });
  return allocate_batch(format, std::vector<FrameInfo>(1), MemorySpace::kHost, pool, 1);
}

}  // namespace framepipe::decode
