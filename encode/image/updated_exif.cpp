// A photo's EXIF is patched where it lies. Written afresh, by libexif or any other, its entries
// would move, and a maker's note holds offsets that only its maker can correct.

#include <algorithm>

#include "core/bytes.h"
#include "encode/image/exif.h"
#include "media/tiff.h"

namespace framepipe {

std::vector<std::uint8_t> updated_exif(std::span<const std::uint8_t> exif,
                                       const FrameFormat& format) {
  const std::optional<TiffView> tiff = TiffView::of(as_text(exif));
  if (!tiff) return {};
  const std::size_t image = tiff->first_directory();
  const std::size_t details = tiff->value(image, TiffTag::kExifDirectory);
  if (!tiff->holds(tiff->link(image)) || (details != 0 && !tiff->holds({tiff->link(details).at})))
    return {};

  std::vector<std::uint8_t> bytes(exif.begin(), exif.end());
  const auto set = [&](const std::optional<TiffView::Field>& field, unsigned value) {
    for (std::size_t byte = 0; field && byte < field->size; ++byte, value >>= 8U)
      bytes[field->at + (tiff->is_little_endian() ? byte : field->size - 1 - byte)] = value;
  };
  set(tiff->find(image, TiffTag::kOrientation), 1);
  set(tiff->find(image, TiffTag::kImageWidth), format.width);
  set(tiff->find(image, TiffTag::kImageHeight), format.height);
  if (details != 0) {
    set(tiff->find(details, TiffTag::kExifWidth), format.width);
    set(tiff->find(details, TiffTag::kExifHeight), format.height);
  }

  // The thumbnail is blanked as well as unlinked, as it may show what a crop has removed.
  set(tiff->link(image), 0);
  if (const std::size_t directory = tiff->number(tiff->link(image)); directory != 0) {
    const TiffView::Field thumbnail{tiff->value(directory, TiffTag::kThumbnailOffset),
                                    tiff->value(directory, TiffTag::kThumbnailBytes)};
    if (thumbnail.at != 0 && tiff->holds(thumbnail))
      std::fill_n(bytes.data() + thumbnail.at, thumbnail.size, 0);
  }
  return bytes;
}

}  // namespace framepipe
