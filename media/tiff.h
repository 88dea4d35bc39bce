#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

namespace framepipe {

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

/// Finds its way through a TIFF structure: a TIFF file, or an EXIF block. The bytes may be damaged
/// in any way, and it never leaves them.
class TiffView {
 public:
  /// Where a number lies.
  struct Field {
    std::size_t at = 0;
    std::size_t size = 0;
  };

  /// Empty unless `bytes` start as such a structure does.
  static std::optional<TiffView> of(std::string_view bytes);

  bool is_little_endian() const { return bytes_.front() == 'I'; }
  bool holds(Field field) const { return field.at + field.size <= bytes_.size(); }

  /// 0 past the end.
  std::size_t number(Field field) const;

  std::size_t first_directory() const { return number({4, 4}); }
  std::size_t entry_count(std::size_t directory) const { return number({directory, 2}); }

  /// The offset of the next directory, which ends this one.
  Field link(std::size_t directory) const;

  /// The value of an entry that holds one number.
  std::optional<Field> find(std::size_t directory, TiffTag tag) const;

  /// That number; 0 if there is no such entry.
  std::size_t value(std::size_t directory, TiffTag tag) const;

 private:
  explicit TiffView(std::string_view bytes) : bytes_(bytes) {}

  std::string_view bytes_;
};

}  // namespace framepipe
