#include <libexif/exif-data.h>

#include <memory>

#include "encode/image/exif.h"

namespace framepipe {
namespace {

/// A GPS entry's degrees, minutes and seconds, or its one number. The entry before it holds
/// `negative` if it is below 0.
std::optional<double> gps_number(ExifData& exif, int tag, unsigned char negative) {
  ExifContent* gps = exif.ifd[EXIF_IFD_GPS];
  const ExifEntry* entry = exif_content_get_entry(gps, static_cast<ExifTag>(tag));
  if (entry == nullptr || entry->format != EXIF_FORMAT_RATIONAL) return std::nullopt;
  const unsigned part_bytes = exif_format_get_size(EXIF_FORMAT_RATIONAL);
  double value = 0;
  double unit = 1;
  for (unsigned at = 0; at + part_bytes <= entry->size; at += part_bytes, unit /= 60) {
    const ExifRational part = exif_get_rational(entry->data + at, exif_data_get_byte_order(&exif));
    if (part.denominator == 0) return std::nullopt;
    value += unit * part.numerator / part.denominator;
  }
  const ExifEntry* sign = exif_content_get_entry(gps, static_cast<ExifTag>(tag - 1));
  return sign != nullptr && sign->size > 0 && sign->data[0] == negative ? -value : value;
}

}  // namespace

std::optional<Position> position_in_exif(std::span<const std::uint8_t> exif) {
  std::vector<std::uint8_t> block(kExifPreamble.begin(), kExifPreamble.end());
  block.insert(block.end(), exif.begin(), exif.end());
  const std::unique_ptr<ExifData, void (*)(ExifData*)> data(
      exif_data_new_from_data(block.data(), block.size()), exif_data_unref);
  if (!data) return std::nullopt;
  const std::optional<double> latitude = gps_number(*data, EXIF_TAG_GPS_LATITUDE, 'S');
  const std::optional<double> longitude = gps_number(*data, EXIF_TAG_GPS_LONGITUDE, 'W');
  // Cameras write 0, 0 when they have no fix.
  if (!latitude || !longitude || (*latitude == 0 && *longitude == 0)) return std::nullopt;
  return Position{*latitude, *longitude, gps_number(*data, EXIF_TAG_GPS_ALTITUDE, 1)};
}

}  // namespace framepipe
