#include "encode/image/exif.h"

#include <fmt/core.h>
#include <libexif/exif-data.h>
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <initializer_list>
#include <memory>
#include <new>
#include <numeric>
#include <string>
#include <utility>
#include "core/bytes.h"
#include "encode/image/focal_tags.h"
#include "media/tiff.h"

namespace framepipe::encode {
namespace {

struct ExifDeleter {
  void operator()(ExifData* data) const { exif_data_unref(data); }
  void operator()(ExifEntry* entry) const { exif_entry_unref(entry); }
  void operator()(unsigned char* bytes) const { std::free(bytes); }
};

class ExifBuilder {
 public:
  static constexpr ExifByteOrder kOrder = EXIF_BYTE_ORDER_INTEL;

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

  /// `entry` must be in kOrder.
  void copy(ExifIfd directory, const ExifEntry& entry) {
    std::memcpy(add(directory, entry.tag, entry.format, entry.components), entry.data, entry.size);
  }

  std::vector<std::uint8_t> finish() {
    exif_data_fix(data_.get());  // adds the entries that the standard requires
    unsigned char* saved = nullptr;
    unsigned size = 0;
    exif_data_save_data(data_.get(), &saved, &size);
    const std::unique_ptr<unsigned char, ExifDeleter> owner(saved);
    if (!owner) throw std::bad_alloc();
    return {saved + media::kExifPreamble.size(), saved + size};
  }

 private:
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

void add_position(ExifBuilder& exif, const media::Position& position) {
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

void add_time(ExifBuilder& exif, const media::Fix& fix) {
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

void add_camera(ExifBuilder& exif, const media::CameraName& name,
                const media::CameraState& camera) {
  const auto hundredths = [](double value) {
    return static_cast<ExifLong>(std::lround(value * 100));
  };
  if (!name.make.empty()) exif.text(EXIF_IFD_0, EXIF_TAG_MAKE, name.make);
  if (!name.model.empty()) exif.text(EXIF_IFD_0, EXIF_TAG_MODEL, name.model);
  if (camera.focal_length_35mm) {
    exif.number(EXIF_IFD_EXIF, EXIF_TAG_FOCAL_LENGTH_IN_35MM_FILM,
                std::lround(*camera.focal_length_35mm));
  }
  if (camera.digital_zoom) {
    exif.fractions(EXIF_IFD_EXIF, EXIF_TAG_DIGITAL_ZOOM_RATIO,
                   {{hundredths(*camera.digital_zoom), 100}});
  }
  if (camera.f_number)
    exif.fractions(EXIF_IFD_EXIF, EXIF_TAG_FNUMBER, {{hundredths(*camera.f_number), 100}});
  if (camera.exposure_seconds) {
    const ExifLong rate = hundredths(1.0 / *camera.exposure_seconds);
    const ExifLong divisor = std::gcd(rate, 100U);
    exif.fractions(EXIF_IFD_EXIF, EXIF_TAG_EXPOSURE_TIME, {{100 / divisor, rate / divisor}});
  }
  if (camera.iso) exif.number(EXIF_IFD_EXIF, EXIF_TAG_ISO_SPEED_RATINGS, std::lround(*camera.iso));
}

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

std::unique_ptr<ExifData, ExifDeleter> load_exif(std::span<const std::uint8_t> exif) {
  std::vector<std::uint8_t> block(media::kExifPreamble.begin(), media::kExifPreamble.end());
  block.insert(block.end(), exif.begin(), exif.end());
  return std::unique_ptr<ExifData, ExifDeleter>(
      exif_data_new_from_data(block.data(), block.size()));
}

/// 1 if the block gives none.
float digital_zoom_in(std::span<const std::uint8_t> exif) {
  const std::unique_ptr<ExifData, ExifDeleter> data = load_exif(exif);
  const ExifEntry* entry =
      data ? exif_content_get_entry(data->ifd[EXIF_IFD_EXIF], EXIF_TAG_DIGITAL_ZOOM_RATIO)
           : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_RATIONAL || entry->size < 8) return 1;
  const ExifRational ratio = exif_get_rational(entry->data, exif_data_get_byte_order(data.get()));
  const double zoom = ratio.denominator == 0 ? 1 : 1.0 * ratio.numerator / ratio.denominator;
  return zoom > 1 && zoom <= 64 ? zoom : 1;
}

/// The entries of `source` with these tags, less those that have a value in `directory`.
std::vector<media::TiffEntry> entries_lacking(const media::TiffView& tiff, std::size_t directory,
                                              ExifContent& source,
                                              std::initializer_list<ExifTag> tags) {
  std::vector<media::TiffEntry> entries;
  for (const ExifTag tag : tags) {
    const ExifEntry* entry = exif_content_get_entry(&source, tag);
    const auto number = static_cast<media::TiffTag>(tag);
    if (entry == nullptr || (directory != 0 && tiff.value(directory, number) != 0)) continue;
    entries.push_back(
        {number, entry->format, entry->components, {entry->data, entry->data + entry->size}});
  }
  return entries;
}

/// libexif loads only the tags that the standard defines.
bool is_placeless(const ExifEntry& entry) {
  constexpr std::array kTexts{EXIF_TAG_MAKE,
                              EXIF_TAG_MODEL,
                              EXIF_TAG_LENS_MAKE,
                              EXIF_TAG_LENS_MODEL,
                              EXIF_TAG_DATE_TIME,
                              EXIF_TAG_DATE_TIME_ORIGINAL,
                              EXIF_TAG_DATE_TIME_DIGITIZED,
                              EXIF_TAG_SUB_SEC_TIME_ORIGINAL,
                              EXIF_TAG_EXIF_VERSION};
  constexpr std::array kNumbers{EXIF_FORMAT_SHORT, EXIF_FORMAT_LONG, EXIF_FORMAT_RATIONAL,
                                EXIF_FORMAT_SRATIONAL};
  if (entry.size == 0 || entry.size != entry.components * exif_format_get_size(entry.format))
    return false;
  return std::count(kTexts.begin(), kTexts.end(), entry.tag) > 0 ||
         std::count(kNumbers.begin(), kNumbers.end(), entry.format) > 0;
}

}  // namespace

std::vector<std::uint8_t> exif_of_frame(const media::CameraName& name, const media::Fix& fix,
                                        const FrameFormat& format) {
  if (!fix.position && !fix.unix_seconds && name == media::CameraName{} &&
      fix.camera == media::CameraState{}) {
    return {};
  }
  ExifBuilder exif;
  exif.bytes(EXIF_IFD_EXIF, EXIF_TAG_EXIF_VERSION, {'0', '2', '3', '2'}, EXIF_FORMAT_UNDEFINED);
  exif.number(EXIF_IFD_0, EXIF_TAG_ORIENTATION, 1);
  exif.number(EXIF_IFD_EXIF, EXIF_TAG_PIXEL_X_DIMENSION, format.width);
  exif.number(EXIF_IFD_EXIF, EXIF_TAG_PIXEL_Y_DIMENSION, format.height);
  add_camera(exif, name, fix.camera);
  if (fix.position) add_position(exif, *fix.position);
  if (fix.unix_seconds) add_time(exif, fix);
  return exif.finish();
}

std::vector<std::uint8_t> exif_with_camera(std::span<const std::uint8_t> exif,
                                           const media::GivenCamera& camera,
                                           const FrameFormat& format) {
  media::CameraState settings = camera.settings;
  if (settings.focal_length_35mm) {
    *settings.focal_length_35mm *= digital_zoom_in(exif);
    if (*settings.focal_length_35mm > kMaxFocalLength35mm) settings.focal_length_35mm.reset();
  }
  std::vector<std::uint8_t> given = exif_of_frame(camera.name, {.camera = settings}, format);
  if (exif.empty()) return given;
  std::vector<std::uint8_t> bytes(exif.begin(), exif.end());
  const std::optional<media::TiffView> tiff = media::TiffView::of(as_text(exif));
  if (given.empty() || !tiff) return bytes;
  const std::size_t image = tiff->first_directory();
  const std::size_t details = tiff->value(image, media::TiffTag::kExifDirectory);
  if (!tiff->holds(tiff->link(image)) || (details != 0 && !tiff->holds(tiff->link(details))))
    return bytes;

  const std::unique_ptr<ExifData, ExifDeleter> source = load_exif(given);
  if (!source) throw std::bad_alloc();
  exif_data_set_byte_order(
      source.get(), tiff->is_little_endian() ? EXIF_BYTE_ORDER_INTEL : EXIF_BYTE_ORDER_MOTOROLA);
  std::vector<media::TiffEntry> of_image =
      entries_lacking(*tiff, image, *source->ifd[EXIF_IFD_0], {EXIF_TAG_MAKE, EXIF_TAG_MODEL});
  const std::vector<media::TiffEntry> of_details =
      entries_lacking(*tiff, details, *source->ifd[EXIF_IFD_EXIF],
                      {EXIF_TAG_EXIF_VERSION, EXIF_TAG_FOCAL_LENGTH_IN_35MM_FILM, EXIF_TAG_FNUMBER,
                       EXIF_TAG_EXPOSURE_TIME, EXIF_TAG_ISO_SPEED_RATINGS});
  if (!of_details.empty()) {
    media::TiffEntry& pointer = of_image.emplace_back(
        media::TiffEntry{media::TiffTag::kExifDirectory, EXIF_FORMAT_LONG, 1, {0, 0, 0, 0}});
    tiff->store({0, 4}, tiff->append_directory(details, of_details, bytes),
                std::as_writable_bytes(std::span(pointer.value)));
  }
  if (!of_image.empty()) {
    const std::size_t moved = tiff->append_directory(image, of_image, bytes);
    tiff->store({4, 4}, moved, std::as_writable_bytes(std::span(bytes)));
  }
  return bytes;
}

std::optional<media::Position> position_in_exif(std::span<const std::uint8_t> exif) {
  const std::unique_ptr<ExifData, ExifDeleter> data = load_exif(exif);
  if (!data) return std::nullopt;
  const std::optional<double> latitude = gps_number(*data, EXIF_TAG_GPS_LATITUDE, 'S');
  const std::optional<double> longitude = gps_number(*data, EXIF_TAG_GPS_LONGITUDE, 'W');
  // Cameras write 0, 0 when they have no fix.
  if (!latitude || !longitude || (*latitude == 0 && *longitude == 0)) return std::nullopt;
  return media::Position{*latitude, *longitude, gps_number(*data, EXIF_TAG_GPS_ALTITUDE, 1)};
}

std::vector<std::uint8_t> exif_without_location(std::span<const std::uint8_t> exif) {
  if (exif.empty()) return {};
  const std::unique_ptr<ExifData, ExifDeleter> data = load_exif(exif);
  if (!data) return {};
  exif_data_set_byte_order(data.get(), ExifBuilder::kOrder);
  ExifBuilder kept;
  for (const ExifIfd directory : {EXIF_IFD_0, EXIF_IFD_EXIF}) {
    const ExifContent& content = *data->ifd[directory];
    for (const ExifEntry* entry : std::span(content.entries, content.count))
      if (is_placeless(*entry)) kept.copy(directory, *entry);
  }
  return kept.finish();
}

// A photo's EXIF is patched where it lies. Written afresh, by libexif or any other, its entries
// would move, and a maker's note holds offsets that only its maker can correct.
std::vector<std::uint8_t> updated_exif(std::span<const std::uint8_t> exif,
                                       const Reframing& reframing,
                                       std::vector<media::UnreadPart>& dropped) {
  const std::optional<media::TiffView> tiff = media::TiffView::of(as_text(exif));
  if (!tiff) return {};
  const std::size_t image = tiff->first_directory();
  const std::size_t details = tiff->value(image, media::TiffTag::kExifDirectory);
  if (!tiff->holds(tiff->link(image)) || (details != 0 && !tiff->holds({tiff->link(details).at})))
    return {};

  std::vector<std::uint8_t> bytes(exif.begin(), exif.end());
  const auto set = [&](const std::optional<media::TiffView::Field>& field, unsigned value) {
    if (field) tiff->store(*field, value, std::as_writable_bytes(std::span(bytes)));
  };
  set(tiff->find(image, media::TiffTag::kOrientation), 1);
  set(tiff->find(image, media::TiffTag::kImageWidth), reframing.width());
  set(tiff->find(image, media::TiffTag::kImageHeight), reframing.height());
  if (details != 0) {
    set(tiff->find(details, media::TiffTag::kExifWidth), reframing.width());
    set(tiff->find(details, media::TiffTag::kExifHeight), reframing.height());
  }

  // The thumbnail is blanked as well as unlinked, as it may show what a crop has removed.
  set(tiff->link(image), 0);
  if (const std::size_t directory = tiff->number(tiff->link(image)); directory != 0) {
    const media::TiffView::Field thumbnail{tiff->value(directory, media::TiffTag::kThumbnailOffset),
                                           tiff->value(directory, media::TiffTag::kThumbnailBytes)};
    if (thumbnail.at != 0 && tiff->holds(thumbnail))
      std::fill_n(bytes.data() + thumbnail.at, thumbnail.size, 0);
  }

  if (std::optional<media::UnreadPart> lost = update_focal_tags(bytes, reframing))
    dropped.push_back(std::move(*lost));
  return bytes;
}

}  // namespace framepipe::encode
