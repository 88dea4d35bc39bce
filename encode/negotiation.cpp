#include "encode/negotiation.h"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>

#include "core/log.h"
#include "core/text.h"
#include "framepipe/error.h"

namespace framepipe {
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

void warn_of_changes(const std::filesystem::path& output, std::string_view writer,
                     const FrameFormat& picture, const FrameFormat& taken) {
  const std::string name = output.string();
  if (taken.depth < picture.depth) {
    log::warn("{}: {} cannot hold {} bits; the depth is reduced to {}", name, writer, picture.depth,
              taken.depth);
  }
  if (picture.model == ColorModel::kYuv && chroma_lost(picture, taken) > 0) {
    log::warn("{}: {} cannot hold {}; chroma is reduced to {}", name, writer,
              picture.pixel_format_name(), taken.pixel_format_name());
  }
  if (picture.has_alpha && !taken.has_alpha) {
    log::warn("{}: {} cannot hold the alpha channel; it is dropped", name, writer);
  }
  if (taken.width != picture.width || taken.height != picture.height) {
    log::warn("{}: {} cannot take {}x{}; the frame is padded to {}x{}", name, writer, picture.width,
              picture.height, taken.width, taken.height);
  }
}

}  // namespace framepipe
