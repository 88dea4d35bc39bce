#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace framepipe::media {

enum class TiffTag : std::uint16_t {
  kImageWidth = 256,
  kImageHeight = 257,
  kOrientation = 274,
  kThumbnailOffset = 513,
  kThumbnailBytes = 514,
  kExifDirectory = 34665,
  kFocalLength = 37386,
  kExifWidth = 40962,
  kExifHeight = 40963,
  kFocalPlaneXResolution = 41486,
  kFocalPlaneYResolution = 41487,
  kFocalLength35mm = 41989,
  kPictureCount = 45057,
  kPictureList = 45058,
};

/// An entry to add to a directory.
struct TiffEntry {
  TiffTag tag;
  std::size_t type = 0;
  std::size_t count = 0;
  std::vector<std::uint8_t> value;  ///< in the block's byte order
};

/// Reads the directories of a block that is laid out as a TIFF file, as EXIF is. However the bytes
/// are damaged, it never reads outside them.
class TiffView {
 public:
  /// The offset and size of a number, in bytes.
  struct Field {
    std::size_t at = 0;
    std::size_t size = 0;
  };

  /// Empty unless `bytes` start as such a structure does.
  static std::optional<TiffView> of(std::string_view bytes);

  bool is_little_endian() const { return bytes_.front() == 'I'; }
  bool holds(Field field) const { return field.at + field.size <= bytes_.size(); }

  /// The number in `field`; 0 if it lies past the end.
  std::size_t number(Field field) const;

  /// Sets `field`, which the block must hold, in a copy of its bytes.
  void store(Field field, std::size_t value, std::span<std::byte> copy) const;

  std::size_t first_directory() const { return number({4, 4}); }
  std::size_t entry_count(std::size_t directory) const { return number({directory, 2}); }

  /// A directory's last field, which holds the offset of the next directory.
  Field link(std::size_t directory) const;

  /// Where the value of the entry `tag` lies, if that is one number.
  std::optional<Field> find(std::size_t directory, TiffTag tag) const;

  /// The number that `find` locates; 0 if there is no such entry.
  std::size_t value(std::size_t directory, TiffTag tag) const;

  /// Where the numerator and the denominator of the entry `tag` lie, if that is a fraction.
  std::optional<std::array<Field, 2>> find_fraction(std::size_t directory, TiffTag tag) const;

  /// Takes the entry `tag` out of `directory` in the viewed bytes themselves, which `bytes` must
  /// be. Nothing outside the directory moves. Returns false if there is no such entry.
  bool remove(std::size_t directory, TiffTag tag, std::span<std::byte> bytes) const;

  /// Writes `directory` again at the end of `copy`, with `entries` among its own or in their place,
  /// and returns where. No value moves, so offsets stay true. The block must hold the whole
  /// directory, unless that is 0, for none.
  std::size_t append_directory(std::size_t directory, std::span<const TiffEntry> entries,
                               std::vector<std::uint8_t>& copy) const;

 private:
  explicit TiffView(std::string_view bytes) : bytes_(bytes) {}

  std::string_view bytes_;
};

/// An entry of the MPF index, in which a JPEG lists itself and the pictures that follow it.
struct IndexedPicture {
  bool is_preview = false;
  TiffView::Field size;
  TiffView::Field offset;  ///< from the start of the index
};

std::vector<IndexedPicture> list_pictures(const TiffView& index);

}  // namespace framepipe::media
