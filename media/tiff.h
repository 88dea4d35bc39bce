#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace framepipe::media {

enum class TiffTag : std::uint16_t {
  kSubfileType = 254,
  kImageWidth = 256,
  kImageHeight = 257,
  kOrientation = 274,
  kThumbnailOffset = 513,
  kThumbnailBytes = 514,
  kXmp = 700,
  kExifDirectory = 34665,
  kGeoKeys = 34735,
  kGpsDirectory = 34853,
  kExifWidth = 40962,
  kExifHeight = 40963,
};

/// Reads the directories of a TIFF file or an EXIF block. However the bytes are damaged, it never
/// reads outside them.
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

  std::size_t first_directory() const { return number({4, 4}); }
  std::size_t entry_count(std::size_t directory) const { return number({directory, 2}); }

  /// A directory's last field, which holds the offset of the next directory.
  Field link(std::size_t directory) const;

  /// Where the value of the entry `tag` lies, if that is one number.
  std::optional<Field> find(std::size_t directory, TiffTag tag) const;

  /// The number that `find` locates; 0 if there is no such entry.
  std::size_t value(std::size_t directory, TiffTag tag) const;

 private:
  explicit TiffView(std::string_view bytes) : bytes_(bytes) {}

  std::string_view bytes_;
};

}  // namespace framepipe::media
