#include <fmt/core.h>
#include <libexif/exif-data.h>

#include <cmath>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <initializer_list>
#include <memory>
#include <new>
#include <string>

#include "encode/image/exif.h"

namespace framepipe {
namespace {

struct ExifDeleter {
  void operator()(ExifData* data) const { exif_data_unref(data); }
  void operator()(ExifEntry* entry) const { exif_entry_unref(entry); }
  void operator()(unsigned char* bytes) const { std::free(bytes); }
};

class ExifBuilder {
 public:
  ExifBuilder() : data_(exif_data_new()) {
    if (!data_) throw std::bad_alloc();
    exif_data_set_byte_order(data_.get(), kOrder);
    exif_data_set_data_type(data_.get(), EXIF_DATA_TYPE_COMPRESSED);
  }

  void text(ExifIfd directory, int tag, const std::string& value) {
    std::memcpy(add(directory, tag, EXIF_FORMAT_ASCII, value.size() + 1), value.data(),
                value.size());
  }

  void bytes(ExifIfd directory, int tag, std::initializer_list<std::uint8_t> values,
             ExifFormat format = EXIF_FORMAT_BYTE) {
    std::memcpy(add(directory, tag, format, values.size()), values.begin(), values.size());
  }

  void number(ExifIfd directory, int tag, int value) {
    exif_set_short(add(directory, tag, EXIF_FORMAT_SHORT, 1), kOrder, value);
  }

  void fractions(ExifIfd directory, int tag, std::initializer_list<ExifRational> values) {
    unsigned char* target = add(directory, tag, EXIF_FORMAT_RATIONAL, values.size());
    for (const ExifRational& value : values) {
      exif_set_rational(target, kOrder, value);
      target += exif_format_get_size(EXIF_FORMAT_RATIONAL);
    }
  }

  std::vector<std::uint8_t> finish() {
    exif_data_fix(data_.get());  // adds the entries that the standard requires
    unsigned char* saved = nullptr;
    unsigned size = 0;
    exif_data_save_data(data_.get(), &saved, &size);
    const std::unique_ptr<unsigned char, ExifDeleter> owner(saved);
    if (!owner) throw std::bad_alloc();
    return {saved + kExifPreamble.size(), saved + size};
  }

 private:
  static constexpr ExifByteOrder kOrder = EXIF_BYTE_ORDER_INTEL;

  /// Returns the new entry's zeroed value.
  unsigned char* add(ExifIfd directory, int tag, ExifFormat format, std::size_t components) {
    const std::unique_ptr<ExifEntry, ExifDeleter> entry(exif_entry_new());
    if (!entry) throw std::bad_alloc();
    entry->tag = static_cast<ExifTag>(tag);
    entry->format = format;
    entry->components = components;
    entry->size = components * exif_format_get_size(format);
    entry->data = static_cast<unsigned char*>(std::calloc(entry->size, 1));  // libexif frees it
    if (entry->data == nullptr) throw std::bad_alloc();
    exif_content_add_entry(data_->ifd[directory], entry.get());
    return entry->data;
  }

  std::unique_ptr<ExifData, ExifDeleter> data_;
};

void add_angle(ExifBuilder& exif, int tag, double degrees) {
  constexpr ExifLong kPerSecond = 100'000;
  const std::int64_t units = std::llround(std::abs(degrees) * 3600 * kPerSecond);
  const auto whole_minutes = static_cast<ExifLong>(units / (60 * kPerSecond));
  exif.fractions(EXIF_IFD_GPS, tag,
                 {{whole_minutes / 60, 1},
                  {whole_minutes % 60, 1},
                  {static_cast<ExifLong>(units % (60 * kPerSecond)), kPerSecond}});
}

void add_position(ExifBuilder& exif, const Position& position) {
  exif.bytes(EXIF_IFD_GPS, EXIF_TAG_GPS_VERSION_ID, {2, 3, 0, 0});
  exif.text(EXIF_IFD_GPS, EXIF_TAG_GPS_LATITUDE_REF, position.latitude < 0 ? "S" : "N");
  add_angle(exif, EXIF_TAG_GPS_LATITUDE, position.latitude);
  exif.text(EXIF_IFD_GPS, EXIF_TAG_GPS_LONGITUDE_REF, position.longitude < 0 ? "W" : "E");
  add_angle(exif, EXIF_TAG_GPS_LONGITUDE, position.longitude);
  if (!position.altitude_m) return;
  const bool is_below_sea = *position.altitude_m < 0;
  exif.bytes(EXIF_IFD_GPS, EXIF_TAG_GPS_ALTITUDE_REF, {is_below_sea});
  const auto millimetres =
      static_cast<ExifLong>(std::llround(std::abs(*position.altitude_m) * 1000));
  exif.fractions(EXIF_IFD_GPS, EXIF_TAG_GPS_ALTITUDE, {{millimetres, 1000}});
}

void add_time(ExifBuilder& exif, const Fix& fix) {
  const std::int64_t milliseconds = std::llround(*fix.unix_seconds * 1000);
  const std::time_t seconds = milliseconds / 1000;
  std::tm clock{};
  if (milliseconds < 0 || gmtime_r(&seconds, &clock) == nullptr) return;
  const std::string date =
      fmt::format("{:04}:{:02}:{:02}", clock.tm_year + 1900, clock.tm_mon + 1, clock.tm_mday);
  exif.text(EXIF_IFD_EXIF, EXIF_TAG_DATE_TIME_ORIGINAL,
            fmt::format("{} {:02}:{:02}:{:02}", date, clock.tm_hour, clock.tm_min, clock.tm_sec));
  exif.text(EXIF_IFD_EXIF, EXIF_TAG_SUB_SEC_TIME_ORIGINAL,
            fmt::format("{:03}", milliseconds % 1000));
  if (!fix.clock_is_utc) return;
  exif.text(EXIF_IFD_EXIF, EXIF_TAG_OFFSET_TIME_ORIGINAL, "+00:00");
  if (!fix.position) return;
  exif.text(EXIF_IFD_GPS, EXIF_TAG_GPS_DATE_STAMP, date);
  exif.fractions(EXIF_IFD_GPS, EXIF_TAG_GPS_TIME_STAMP,
                 {{static_cast<ExifLong>(clock.tm_hour), 1},
                  {static_cast<ExifLong>(clock.tm_min), 1},
                  {static_cast<ExifLong>(milliseconds % 60'000), 1000}});
}

}  // namespace

std::vector<std::uint8_t> exif_of_fix(const Fix& fix, const FrameFormat& format) {
  if (!fix.position && !fix.unix_seconds) return {};
  ExifBuilder exif;
  exif.bytes(EXIF_IFD_EXIF, EXIF_TAG_EXIF_VERSION, {'0', '2', '3', '2'}, EXIF_FORMAT_UNDEFINED);
  exif.number(EXIF_IFD_0, EXIF_TAG_ORIENTATION, 1);
  exif.number(EXIF_IFD_EXIF, EXIF_TAG_PIXEL_X_DIMENSION, format.width);
  exif.number(EXIF_IFD_EXIF, EXIF_TAG_PIXEL_Y_DIMENSION, format.height);
  if (fix.position) add_position(exif, *fix.position);
  if (fix.unix_seconds) add_time(exif, fix);
  return exif.finish();
}

}  // namespace framepipe
