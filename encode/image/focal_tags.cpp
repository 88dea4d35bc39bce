#include "encode/image/focal_tags.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include "core/bytes.h"
#include "media/tiff.h"

namespace framepipe::encode {
namespace {

/// 0 if there is none.
std::size_t exif_directory(const std::optional<media::TiffView>& tiff) {
  return tiff ? tiff->value(tiff->first_directory(), media::TiffTag::kExifDirectory) : 0;
}

/// `tiff` views `bytes` themselves, so that it sees the entries move up when one is removed.
class FocalTags {
 public:
  FocalTags(const media::TiffView& tiff, std::size_t directory, std::span<std::byte> bytes)
      : tiff_(tiff), directory_(directory), bytes_(bytes) {}

  /// Returns what had to be dropped, if anything.
  std::optional<media::UnreadPart> follow(const Reframing& reframing) {
    using enum media::TiffTag;
    const bool had_resolution = has(kFocalPlaneXResolution) || has(kFocalPlaneYResolution);
    const bool has_resolution = had_resolution && scale_resolution(reframing);
    if (!has_resolution) {
      remove(kFocalPlaneXResolution);
      remove(kFocalPlaneYResolution);
    }
    const std::optional<double> factor = reframing.keeps_pixels() ? 1 : reframing.focal_factor();
    const bool had_equivalent = tiff_.value(directory_, kFocalLength35mm) != 0;  // 0 is unknown
    const bool has_equivalent = had_equivalent && factor && scale_equivalent(*factor);
    if (had_equivalent && !has_equivalent) remove(kFocalLength35mm);

    // With neither of those, a reader takes the image to be the whole of the model's sensor.
    const bool would_mislead = factor != 1 && !has_equivalent && !has_resolution;
    if ((would_mislead && remove(kFocalLength)) || had_equivalent != has_equivalent)
      return media::UnreadPart{kFocalLengthName, reframing.obstacle()};
    if (had_resolution == has_resolution) return std::nullopt;
    return media::UnreadPart{"the focal plane's resolution", reframing.obstacle()};
  }

 private:
  bool has(media::TiffTag tag) const { return tiff_.find(directory_, tag).has_value(); }
  bool remove(media::TiffTag tag) { return tiff_.remove(directory_, tag, bytes_); }

  bool scale_equivalent(double factor) {
    const media::TiffView::Field field = *tiff_.find(directory_, media::TiffTag::kFocalLength35mm);
    const double millimetres = std::round(tiff_.number(field) * factor);
    if (millimetres > kMaxFocalLength35mm) return false;
    tiff_.store(field, millimetres, bytes_);
    return true;
  }

  bool scale_resolution(const Reframing& reframing) {
    constexpr double kLargestTerm = 1e9;
    const std::array fields{
        tiff_.find_fraction(directory_, media::TiffTag::kFocalPlaneXResolution),
        tiff_.find_fraction(directory_, media::TiffTag::kFocalPlaneYResolution)};
    if (!fields[0] || !fields[1] || !(reframing.keeps_pixels() || reframing.focal_factor()))
      return false;
    std::array<double, 2> values{};
    for (const int axis : {0, 1}) {
      const auto [numerator, denominator] = *fields[reframing.swaps_axes() ? 1 - axis : axis];
      if (tiff_.number(denominator) == 0) return false;
      values[axis] = (axis == 0 ? reframing.scale_x() : reframing.scale_y()) *
                     tiff_.number(numerator) / tiff_.number(denominator);
      if (values[axis] > kLargestTerm) return false;
    }
    for (const int axis : {0, 1}) {
      const double denominator = std::floor(kLargestTerm / std::max(values[axis], 1.0));
      tiff_.store((*fields[axis])[0], std::llround(values[axis] * denominator), bytes_);
      tiff_.store((*fields[axis])[1], denominator, bytes_);
    }
    return true;
  }

  media::TiffView tiff_;
  std::size_t directory_;
  std::span<std::byte> bytes_;
};

}  // namespace

bool has_focal_length(std::span<const std::uint8_t> exif) {
  const std::optional<media::TiffView> tiff = media::TiffView::of(as_text(exif));
  const std::size_t directory = exif_directory(tiff);
  return directory != 0 && (tiff->find(directory, media::TiffTag::kFocalLength) ||
                            tiff->value(directory, media::TiffTag::kFocalLength35mm) != 0);
}

std::optional<media::UnreadPart> update_focal_tags(std::span<std::uint8_t> exif,
                                                   const Reframing& reframing) {
  const std::optional<media::TiffView> tiff = media::TiffView::of(as_text(exif));
  const std::size_t directory = exif_directory(tiff);
  if (directory == 0 || (reframing.keeps_pixels() && !reframing.swaps_axes())) return std::nullopt;
  return FocalTags(*tiff, directory, std::as_writable_bytes(exif)).follow(reframing);
}

}  // namespace framepipe::encode
