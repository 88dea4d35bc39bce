#include "encode/image/image_file.h"

extern "C" {
#include <libavutil/crc.h>
#include <libavutil/intreadwrite.h>
}

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "core/bytes.h"
#include "core/numeric.h"
#include "media/output_tag.h"
#include "media/tiff.h"

namespace framepipe::encode {
namespace {

constexpr int kDirectoryEntryBytes = 12;  // in a TIFF

void write_with_insertion(OutputFile& file, std::string_view image, std::size_t position,
                          const std::string& insertion) {
  file.write(std::string(image.substr(0, position)) + insertion);
  file.write(image.substr(position));
}

std::string jpeg_segment(char marker, const std::string& content) {
  return std::string{'\xff', marker} + to_big_endian(content.size() + 2, 2) + content;
}

/// The MPF segment that lists the pictures in `thermal`'s trailer. It is to come after `before`
/// bytes of the file, and `after` more come before the trailer.
std::string picture_index_segment(const media::ThermalData& thermal, std::size_t before,
                                  std::size_t after) {
  const std::optional<media::TiffView> index = media::TiffView::of(thermal.picture_index);
  if (!index) return {};
  std::string segment =
      jpeg_segment('\xe2', std::string(media::kPictureIndexPreamble) + thermal.picture_index);
  const std::span copy =
      std::as_writable_bytes(std::span(segment)).last(thermal.picture_index.size());
  bool is_first = true;
  for (const media::IndexedPicture& picture : media::list_pictures(*index)) {
    if (std::exchange(is_first, false)) {
      index->store(picture.size, before + segment.size() + after, copy);
    } else {
      index->store(picture.offset, copy.size() + after + index->number(picture.offset), copy);
    }
  }
  return segment;
}

void write_jpeg(OutputFile& file, std::string_view image, const media::PhotoMetadata& metadata) {
  const std::size_t position = jpeg_opening_bytes(image);
  std::string segments;
  if (!metadata.exif.empty()) {
    segments =
        jpeg_segment('\xe1', std::string(media::kExifPreamble).append(as_text(metadata.exif)));
  }
  segments += jpeg_segment('\xfe', media::versioned_output_tag());
  if (!metadata.xmp.empty()) {
    segments += jpeg_segment('\xe1', std::string(media::kXmpPreamble).append(metadata.xmp));
  }
  for (const std::string& comment : metadata.jpeg_comments)
    segments += jpeg_segment('\xfe', comment);
  const std::optional<media::ThermalData>& thermal = metadata.thermal;
  if (thermal) {
    segments += picture_index_segment(*thermal, position + segments.size(),
                                      thermal->segments.size() + image.size() - position);
    segments += thermal->segments;
  }
  write_with_insertion(file, image, position, segments);
  if (thermal) file.write(thermal->trailer);
}

std::string png_chunk(std::string type, std::string_view content) {
  const std::string body = std::move(type.append(content));
  const std::uint32_t checksum =
      ~av_crc(av_crc_get_table(AV_CRC_32_IEEE_LE), ~0U,
              reinterpret_cast<const std::uint8_t*>(body.data()), body.size());
  return to_big_endian(content.size(), 4) + body + to_big_endian(checksum, 4);
}

void write_png(OutputFile& file, std::string_view image, const media::PhotoMetadata& metadata) {
  constexpr std::size_t kSignatureAndHeaderBytes = 33;
  std::string chunks =
      png_chunk("tEXt", std::string("Software") + '\0' + media::versioned_output_tag());
  if (!metadata.exif.empty()) chunks += png_chunk("eXIf", as_text(metadata.exif));
  if (!metadata.xmp.empty()) {
    chunks += png_chunk("iTXt", std::string(media::kPngXmpPreamble) + metadata.xmp);
  }
  for (const std::string& text : metadata.png_texts)
    chunks += png_chunk(text.substr(0, 4), text.substr(4));
  write_with_insertion(file, image, kSignatureAndHeaderBytes, chunks);
}

/// Writes the directory of FFmpeg's little-endian `image` anew at its end, with an entry for `xmp`.
void add_xmp_to_tiff(std::string& image, const std::string& xmp) {
  constexpr int kXmpTag = 700;
  constexpr int kByteType = 1;
  const char* old = &image[AV_RL32(&image[4])];
  const int count = AV_RL16(old);
  int before = 0;  // entries are in the order of their tags
  while (before < count && AV_RL16(old + 2 + before * kDirectoryEntryBytes) < kXmpTag) ++before;
  std::string directory(old, 2 + count * kDirectoryEntryBytes + 4);

  // A value of up to four bytes would have to lie in its entry. XMP may end in blanks.
  std::string packet = xmp;
  packet.resize(round_up<std::size_t>(std::max<std::size_t>(xmp.size(), 5), 2), ' ');
  image.resize(round_up<std::size_t>(image.size(), 2));
  std::string entry(kDirectoryEntryBytes, '\0');
  AV_WL16(entry.data(), kXmpTag);
  AV_WL16(&entry[2], kByteType);
  AV_WL32(&entry[4], packet.size());
  AV_WL32(&entry[8], image.size());
  directory.insert(2 + before * kDirectoryEntryBytes, entry);
  AV_WL16(directory.data(), count + 1);
  AV_WL32(&image[4], image.size() + packet.size());
  image += packet + directory;
}

/// FFmpeg puts a TIFF's directory last, beyond the tag's reach. The tag goes after the header
/// instead, which moves every offset, and the Software entry is pointed at it.
void write_tiff(OutputFile& file, std::string image, const std::string& xmp) {
  constexpr int kHeaderBytes = 8;
  constexpr int kStripOffsets = 273;
  constexpr int kSoftware = 305;
  constexpr std::array<int, 6> kBytesOfType{0, 1, 1, 2, 4, 8};

  if (!xmp.empty()) add_xmp_to_tiff(image, xmp);
  std::string tag = media::versioned_output_tag() + '\0';
  const std::size_t tag_length = tag.size();
  tag.resize(round_up<std::size_t>(tag_length, 4));
  const auto move_offset = [&](char* offset) { AV_WL32(offset, AV_RL32(offset) + tag.size()); };

  char* directory = &image[AV_RL32(&image[4])];
  move_offset(&image[4]);
  for (int index = 0; index < AV_RL16(directory); ++index) {
    char* entry = directory + 2 + index * kDirectoryEntryBytes;
    char* value = entry + 8;
    const std::uint32_t count = AV_RL32(entry + 4);
    const bool is_elsewhere = count * kBytesOfType.at(AV_RL16(entry + 2)) > 4;
    if (AV_RL16(entry) == kStripOffsets) {
      char* strips = is_elsewhere ? &image[AV_RL32(value)] : value;
      for (std::uint32_t strip = 0; strip < count; ++strip) move_offset(strips + 4 * strip);
    }
    if (AV_RL16(entry) == kSoftware) {
      AV_WL32(entry + 4, tag_length);
      AV_WL32(value, kHeaderBytes);
    } else if (is_elsewhere) {
      move_offset(value);
    }
  }
  write_with_insertion(file, image, kHeaderBytes, tag);
}

void write_netpbm(OutputFile& file, std::string_view image) {
  write_with_insertion(file, image, image.find('\n') + 1,
                       "# " + media::versioned_output_tag() + '\n');
}

}  // namespace

std::size_t metadata_capacity(AVCodecID codec, std::string_view preamble) {
  if (codec == AV_CODEC_ID_PNG || (codec == AV_CODEC_ID_TIFF && preamble == media::kXmpPreamble))
    return std::numeric_limits<std::int32_t>::max();
  return codec == AV_CODEC_ID_MJPEG ? 0xffff - 2 - preamble.size() : 0;
}

std::size_t jpeg_opening_bytes(std::string_view jpeg) {
  return jpeg.substr(2).starts_with("\xff\xe0") ? 4 + AV_RB16(&jpeg[4]) : 2;
}

std::string profile_segments(std::string_view profile) {
  // Each piece starts with its number and their count, of a byte each.
  const std::size_t piece = metadata_capacity(AV_CODEC_ID_MJPEG, media::kProfilePreamble) - 2;
  const std::size_t count = ceil_div(profile.size(), piece);
  std::string segments;
  if (count > std::numeric_limits<std::uint8_t>::max()) return segments;
  for (std::size_t i = 0; i < count; ++i) {
    segments += jpeg_segment('\xe2', std::string(media::kProfilePreamble)
                                         .append(to_big_endian(i + 1, 1))
                                         .append(to_big_endian(count, 1))
                                         .append(profile.substr(i * piece, piece)));
  }
  return segments;
}

void write_image(OutputFile& file, AVCodecID codec, std::span<const std::uint8_t> image,
                 const media::PhotoMetadata& metadata) {
  switch (codec) {
    case AV_CODEC_ID_MJPEG:
      return write_jpeg(file, as_text(image), metadata);
    case AV_CODEC_ID_PNG:
      return write_png(file, as_text(image), metadata);
    case AV_CODEC_ID_TIFF:
      return write_tiff(file, std::string(as_text(image)), metadata.xmp);
    default:
      return write_netpbm(file, as_text(image));
  }
}

}  // namespace framepipe::encode
