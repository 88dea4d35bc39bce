// A photo's EXIF is patched where it lies. Written afresh, by libexif or any other, its entries
// would move, and a maker's note holds offsets that only its maker can correct.

#include <libexif/exif-tag.h>
#include <libexif/exif-utils.h>

#include <algorithm>
#include <stdexcept>

#include "encode/image/exif.h"

namespace framepipe {
namespace {

/// Every access throws std::out_of_range if it would leave the structure.
class TiffPatcher {
 public:
  explicit TiffPatcher(std::vector<std::uint8_t>& bytes)
      : bytes_(bytes), order_(*at(0, 8) == 'I' ? EXIF_BYTE_ORDER_INTEL : EXIF_BYTE_ORDER_MOTOROLA) {
    constexpr int kTiffMagic = 42;
    if (exif_get_short(at(2, 2), order_) != kTiffMagic) throw std::out_of_range("not TIFF");
  }

  std::size_t first_directory() const { return exif_get_long(at(4, 4), order_); }

  /// The value of an entry that holds one number; 0 if there is none.
  std::size_t get(std::size_t directory, ExifTag tag) const {
    const std::uint8_t* entry = find(directory, tag);
    if (entry == nullptr) return 0;
    return is_short(entry) ? exif_get_short(entry + 8, order_) : exif_get_long(entry + 8, order_);
  }

  void set_if_present(std::size_t directory, ExifTag tag, int value) {
    std::uint8_t* entry = find(directory, tag);
    if (entry == nullptr) return;
    if (is_short(entry)) {
      exif_set_short(entry + 8, order_, value);
    } else {
      exif_set_long(entry + 8, order_, value);
    }
  }

  /// Blanks the thumbnail too, as it may show what a crop has removed.
  void unlink_thumbnail() {
    std::uint8_t* link = entry_at(first_directory(), entry_count(first_directory()), 4);
    const std::size_t directory = exif_get_long(link, order_);
    exif_set_long(link, order_, 0);
    if (directory == 0 || directory + 2 > bytes_.size()) return;
    const std::size_t start = get(directory, EXIF_TAG_JPEG_INTERCHANGE_FORMAT);
    const std::size_t size = get(directory, EXIF_TAG_JPEG_INTERCHANGE_FORMAT_LENGTH);
    if (start != 0 && start + size <= bytes_.size()) std::fill_n(at(start, size), size, 0);
  }

 private:
  static constexpr std::size_t kEntryBytes = 12;

  std::uint8_t* at(std::size_t offset, std::size_t size) const {
    if (offset + size > bytes_.size()) throw std::out_of_range("past the end");
    return bytes_.data() + offset;
  }

  int entry_count(std::size_t directory) const { return exif_get_short(at(directory, 2), order_); }

  std::uint8_t* entry_at(std::size_t directory, int index, std::size_t size = kEntryBytes) const {
    return at(directory + 2 + index * kEntryBytes, size);
  }

  bool is_short(const std::uint8_t* entry) const {
    return exif_get_short(entry + 2, order_) == EXIF_FORMAT_SHORT;
  }

  std::uint8_t* find(std::size_t directory, ExifTag tag) const {
    for (int index = 0; index < entry_count(directory); ++index) {
      std::uint8_t* entry = entry_at(directory, index);
      if (exif_get_short(entry, order_) == tag) return entry;
    }
    return nullptr;
  }

  std::vector<std::uint8_t>& bytes_;
  ExifByteOrder order_;
};

}  // namespace

std::vector<std::uint8_t> updated_exif(std::span<const std::uint8_t> exif,
                                       const FrameFormat& format) {
  std::vector<std::uint8_t> bytes(exif.begin(), exif.end());
  try {
    TiffPatcher tiff(bytes);
    const std::size_t image = tiff.first_directory();
    tiff.set_if_present(image, EXIF_TAG_ORIENTATION, 1);
    tiff.set_if_present(image, EXIF_TAG_IMAGE_WIDTH, format.width);
    tiff.set_if_present(image, EXIF_TAG_IMAGE_LENGTH, format.height);
    if (const std::size_t details = tiff.get(image, EXIF_TAG_EXIF_IFD_POINTER)) {
      tiff.set_if_present(details, EXIF_TAG_PIXEL_X_DIMENSION, format.width);
      tiff.set_if_present(details, EXIF_TAG_PIXEL_Y_DIMENSION, format.height);
    }
    tiff.unlink_thumbnail();
  } catch (const std::out_of_range&) {
    return {};
  }
  return bytes;
}

}  // namespace framepipe
