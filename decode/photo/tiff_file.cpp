#include "decode/photo/tiff_file.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <initializer_list>
#include <new>
#include <string_view>
#include <utility>
#include <vector>

#include "framepipe/error.h"

namespace framepipe::decode {
namespace {

/// Whether `bytes` start with a whole zlib stream, whose checksum is right.
bool inflates_whole(std::span<char> bytes) {
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(bytes.data()),
                  .avail_in = static_cast<uInt>(bytes.size())};
  std::vector<Bytef> unwanted(std::size_t{1} << 16);
  int status = inflateInit(&stream);
  while (status == Z_OK) {
    stream.next_out = unwanted.data();
    stream.avail_out = unwanted.size();
    status = inflate(&stream, Z_NO_FLUSH);
  }
  inflateEnd(&stream);
  if (status == Z_MEM_ERROR) throw std::bad_alloc();
  return status == Z_STREAM_END;
}

}  // namespace

TiffFile::TiffFile(Reader read, std::uint64_t size) : read_(std::move(read)), size_(size) {
  open();
  if (!handle_) throw Error(fmt::format("it cannot be decoded ({})", complaint_));
  go_to_main_picture();
}

void TiffFile::open() {
  constexpr tmsize_t kLargestAllocation = tmsize_t{1} << 31;
  const std::unique_ptr<TIFFOpenOptions, void (*)(TIFFOpenOptions*)> options(TIFFOpenOptionsAlloc(),
                                                                             TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  static constexpr auto self = [](void* file) { return static_cast<TiffFile*>(file); };
  const auto on_error = [](TIFF*, void* file, const char*, const char* format, va_list arguments) {
    self(file)->hear(true, format, arguments);
    return 1;
  };
  const auto on_warning = [](TIFF*, void* file, const char*, const char* format,
                             va_list arguments) {
    self(file)->hear(false, format, arguments);
    return 1;
  };
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), on_error, this);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), on_warning, this);
  TIFFOpenOptionsSetMaxSingleMemAlloc(options.get(), kLargestAllocation);

  const auto read = [](void* file, void* bytes, tmsize_t count) {
    return self(file)->read({static_cast<char*>(bytes), static_cast<std::size_t>(count)});
  };
  const auto write = [](void*, void*, tmsize_t) { return tmsize_t{-1}; };
  const auto seek = [](void* file, toff_t offset, int whence) -> toff_t {
    std::uint64_t& position = self(file)->position_;
    const std::uint64_t origin = whence == SEEK_END ? self(file)->size_ : position;
    return position = whence == SEEK_SET ? offset : origin + offset;
  };
  const auto close = [](void*) { return 0; };
  const auto size = [](void* file) -> toff_t { return self(file)->size_; };
  handle_.reset(TIFFClientOpenExt("TIFF", "rm", this, read, write, seek, close, size, nullptr,
                                  nullptr, options.get()));
}

tmsize_t TiffFile::read(std::span<char> bytes) {
  if (position_ >= size_) return 0;
  bytes = bytes.first(std::min<std::uint64_t>(bytes.size(), size_ - position_));
  try {
    read_(position_, bytes);
  } catch (const Error&) {  // it cannot pass through libtiff, which reports the failed read
    return -1;
  }
  position_ += bytes.size();
  return std::ssize(bytes);
}

void TiffFile::hear(bool is_error, const char* format, va_list arguments) {
  std::array<char, 256> line{};
  std::vsnprintf(line.data(), line.size(), format, arguments);
  std::replace(line.begin(), line.end(), '\n', ' ');
  const std::string_view text = line.data();
  const auto says = [&](std::initializer_list<std::string_view> phrases) {
    return std::any_of(phrases.begin(), phrases.end(), [&](std::string_view phrase) {
      return text.find(phrase) != std::string_view::npos;
    });
  };
  if (says({"Defining non-color channels as ExtraSamples"})) explains_extra_samples_ = false;
  if (says({"tag ignored"}) && ignored_tag_.empty()) ignored_tag_ = text;
  // These tell of a coding that is old or unusual, and that libtiff reads right.
  const bool is_remark = says(
      {"Old-style LZW", "old-style JPEG", "Subsampling", "progressive", "JPEG strip size exceeds"});
  const bool is_of_bad_data =
      is_decoding_
          ? !is_remark
          : says({"IO error", "Incorrect count for \"Strip", "Incorrect count for \"Tile"});
  if ((is_error || is_of_bad_data) && complaint_.empty()) complaint_ = text;
}

/// Some files start with a thumbnail, and list the picture after it or below it.
void TiffFile::go_to_main_picture() {
  constexpr std::size_t kMostDirectories = 64;
  const std::uint64_t first = TIFFCurrentDirOffset(get());
  const std::span listed_below = list<std::uint64_t, std::uint16_t>(TIFFTAG_SUBIFD);
  std::vector<std::uint64_t> below(listed_below.begin(), listed_below.end());
  below.resize(std::min(below.size(), kMostDirectories));
  is_camera_raw_ = tag<const std::uint8_t*>(TIFFTAG_DNGVERSION) != nullptr;

  std::uint64_t main = 0;
  const auto look_at_directory = [&] {
    const auto kind = tag<std::uint32_t>(TIFFTAG_SUBFILETYPE);
    has_mask_ |= (kind & FILETYPE_MASK) != 0;
    if ((kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0) return;
    has_further_pictures_ |= main != 0;
    if (main == 0) main = TIFFCurrentDirOffset(get());
  };
  look_at_directory();
  if (below.empty() && TIFFLastDirectory(get()) != 0) return;

  for (std::size_t seen = 1; !has_further_pictures_ && TIFFLastDirectory(get()) == 0; ++seen) {
    if (seen < kMostDirectories && TIFFReadDirectory(get()) != 0) {
      look_at_directory();
    } else {
      has_further_pictures_ = true;
    }
  }
  for (const std::uint64_t offset : below) {
    if (TIFFSetSubDirectory(get(), offset) != 0) {
      look_at_directory();
    } else {
      has_further_pictures_ = true;
    }
  }

  // What libtiff said of the other directories does not bear on this one.
  complaint_ = ignored_tag_ = "";
  explains_extra_samples_ = true;
  position_ = 0;
  open();
  if (!handle_ || (main != 0 && main != first && TIFFSetSubDirectory(get(), main) == 0))
    throw Error(fmt::format("it cannot be decoded ({})", complaint_));
}

void TiffFile::describe(PhotoInfo& info) const {
  constexpr int kLargestTerm = 10'000;
  info.set_orientation(tag<std::uint16_t>(TIFFTAG_ORIENTATION));
  const double aspect =
      tag<float>(TIFFTAG_YRESOLUTION) / std::max(tag<float>(TIFFTAG_XRESOLUTION), 1e-30F);
  if (aspect > 1.0 / kLargestTerm && aspect < kLargestTerm)
    info.format.sample_aspect = av::from_av(av_d2q(aspect, kLargestTerm));
  const std::span profile = list<char, std::uint32_t>(TIFFTAG_ICCPROFILE);
  info.set_color_profile({profile.data(), profile.size()});

  if (has_further_pictures_ || tag<std::uint32_t>(TIFFTAG_IMAGEDEPTH) > 1)
    info.note_further_pictures();
  if (has_mask_) info.note_unread("the TIFF's transparency mask", "it is not read");
  if (!ignored_tag_.empty()) info.note_unread("a malformed TIFF tag", ignored_tag_);
  describe_tags(info);
  info.note_damage(complaint_);
}

/// libtiff stops inflating once it has enough bytes, and so misses damage that makes too many.
bool TiffFile::fails_checksum() const {
  const auto compression = tag<std::uint16_t>(TIFFTAG_COMPRESSION);
  if (compression != COMPRESSION_ADOBE_DEFLATE && compression != COMPRESSION_DEFLATE) return false;
  const std::uint32_t blocks =
      TIFFIsTiled(get()) != 0 ? TIFFNumberOfTiles(get()) : TIFFNumberOfStrips(get());
  for (std::uint32_t index = 0; index < blocks; ++index) {
    const std::uint64_t offset = std::min(TIFFGetStrileOffset(get(), index), size_);
    std::vector<char> bytes(std::min(TIFFGetStrileByteCount(get(), index), size_ - offset));
    if (bytes.empty()) continue;
    read_(offset, bytes);
    if (tag<std::uint16_t>(TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB)
      TIFFReverseBits(reinterpret_cast<std::uint8_t*>(bytes.data()), std::ssize(bytes));
    if (!inflates_whole(bytes)) return true;
  }
  return false;
}

/// libtiff lists every tag but those that tell how the samples are stored.
void TiffFile::describe_tags(PhotoInfo& info) const {
  constexpr std::array<std::uint32_t, 6> kGeoTags{33550, 33922, 34264, 34735, 34736, 34737};
  std::vector<std::string> unknown;
  for (int index = 0; index < TIFFGetTagListCount(get()); ++index) {
    const std::uint32_t number = TIFFGetTagListEntry(get(), index);
    if (number == TIFFTAG_EXIFIFD || number == TIFFTAG_GPSIFD || number == TIFFTAG_XMLPACKET) {
      info.note_unread("the TIFF's EXIF, GPS and XMP tags",
                       "they are not read; exiftool -tagsFromFile copies them");
    } else if (std::find(kGeoTags.begin(), kGeoTags.end(), number) != kGeoTags.end()) {
      info.note_unread("the GeoTIFF tags", "they are not read");
    } else if (number != TIFFTAG_ICCPROFILE && number != TIFFTAG_SOFTWARE &&
               number != TIFFTAG_YCBCRCOEFFICIENTS && number != TIFFTAG_INKSET) {
      const TIFFField* field = TIFFFindField(get(), number, TIFF_ANY);
      const bool has_name = field != nullptr && TIFFFieldIsAnonymous(field) == 0;
      unknown.push_back(has_name ? TIFFFieldName(field) : std::to_string(number));
    }
  }
  const std::uint16_t* curve = nullptr;
  if (TIFFGetField(get(), TIFFTAG_TRANSFERFUNCTION, &curve, &curve, &curve) != 0)
    unknown.emplace_back("TransferFunction");
  info.note_unknown("TIFF tag", std::move(unknown));
}

}  // namespace framepipe::decode
