#include "decode/demux/photo.h"

#include <fmt/core.h>

#include <array>
#include <climits>
#include <memory>
#include <optional>
#include <string_view>

#include "core/bytes.h"
#include "core/file.h"
#include "framepipe/error.h"
#include "media/tiff.h"

namespace framepipe::decode {
namespace {

constexpr std::string_view kJpegStart = "\xFF\xD8";

struct PhotoParts {
  std::string_view exif;
  std::string_view xmp;
  std::string_view jpeg_scans;  ///< all that follows the header's segments
};

/// Keeps the first block of a kind.
void take_block(std::string_view content, std::string_view preamble, std::string_view& block) {
  if (block.empty() && content.starts_with(preamble)) block = content.substr(preamble.size());
}

PhotoParts split_jpeg(std::string_view file) {
  constexpr std::size_t kHeaderBytes = 4;  // the marker and the length
  PhotoParts parts;
  file.remove_prefix(kJpegStart.size());
  while (file.size() >= kHeaderBytes && file[0] == '\xFF' && file[1] != '\xDA') {
    const std::string_view segment = file.substr(0, 2 + big_endian(file.substr(2, 2)));
    if (file[1] == '\xE1' && segment.size() > kHeaderBytes) {
      take_block(segment.substr(kHeaderBytes), media::kExifPreamble, parts.exif);
      take_block(segment.substr(kHeaderBytes), media::kXmpPreamble, parts.xmp);
    }
    file.remove_prefix(file[1] == '\xFF' ? 1 : segment.size());  // a marker may be padded
  }
  parts.jpeg_scans = file;
  return parts;
}

PhotoParts split_png(std::string_view file) {
  constexpr std::size_t kSignatureBytes = 8;
  constexpr std::size_t kChunkOverhead = 12;  // length, type and checksum
  PhotoParts parts;
  for (std::size_t at = kSignatureBytes; at + kChunkOverhead <= file.size();) {
    const std::size_t length = big_endian(file.substr(at, 4));
    const std::string_view type = file.substr(at + 4, 4);
    if (type == "eXIf") take_block(file.substr(at + 8, length), "", parts.exif);
    if (type == "iTXt") take_block(file.substr(at + 8, length), media::kPngXmpPreamble, parts.xmp);
    at += length + kChunkOverhead;
  }
  return parts;
}

PhotoParts split_photo(std::span<const std::uint8_t> file) {
  const std::string_view text = as_text(file);
  if (text.starts_with(kJpegStart)) return split_jpeg(text);
  return text.starts_with("\x89PNG") ? split_png(text) : PhotoParts{};
}

/// Less thumbnails, overviews and masks.
int count_pictures(const media::TiffView& tiff, std::size_t file_size) {
  constexpr std::size_t kReducedOrMask = 0b101;
  int pictures = 0;
  // Links may form a loop, but directories that are apart cannot take more room than the file has.
  std::size_t directory = tiff.first_directory();
  for (std::size_t walked = 0; directory != 0 && tiff.entry_count(directory) > 0;) {
    walked += tiff.link(directory).at - directory;
    if (walked > file_size) break;
    pictures += (tiff.value(directory, media::TiffTag::kSubfileType) & kReducedOrMask) == 0 ? 1 : 0;
    directory = tiff.number(tiff.link(directory));
  }
  return pictures;
}

/// As netpbm files may hold, and others that were joined end to end.
bool has_second_image(const AVPacket& file, AVCodecID codec) {
  const std::unique_ptr<AVCodecParserContext, void (*)(AVCodecParserContext*)> parser(
      av_parser_init(codec), av_parser_close);
  if (!parser) return false;
  std::uint8_t* first = nullptr;
  int first_size = 0;
  av_parser_parse2(parser.get(), av::make_codec_context(avcodec_find_decoder(codec)).get(), &first,
                   &first_size, file.data, file.size, AV_NOPTS_VALUE, AV_NOPTS_VALUE, 0);
  const std::string_view text = as_text(av::bytes_of(file));
  return first_size > 0 && first_size < file.size &&
         text.substr(first_size).starts_with(text.substr(0, 2));
}

}  // namespace

av::Packet read_image(const std::filesystem::path& path) {
  const std::size_t size = checked_file_size(path, INT_MAX - AV_INPUT_BUFFER_PADDING_SIZE - 1);
  if (size == 0) throw Error(fmt::format("{} is empty", path.filename().string()));
  av::Packet packet = av::make_packet();
  av::check(av_new_packet(packet.get(), static_cast<int>(size)), "hold an image");
  read_start(path, std::as_writable_bytes(std::span(packet->data, size)));
  packet->flags |= AV_PKT_FLAG_KEY;
  return packet;
}

media::PhotoMetadata find_metadata(std::span<const std::uint8_t> file) {
  const PhotoParts parts = split_photo(file);
  return {{parts.exif.begin(), parts.exif.end()}, std::string(parts.xmp)};
}

Orientation find_orientation(std::span<const std::uint8_t> file) {
  constexpr std::array<Orientation, 9> kByCode{
      {{}, {}, {0, true}, {2, false}, {2, true}, {3, true}, {1, false}, {1, true}, {3, false}}};
  const std::string_view exif = split_photo(file).exif;
  const std::optional<media::TiffView> tiff =
      media::TiffView::of(exif.empty() ? as_text(file) : exif);
  const std::size_t code =
      tiff ? tiff->value(tiff->first_directory(), media::TiffTag::kOrientation) : 0;
  return code < kByCode.size() ? kByCode[code] : Orientation{};
}

std::vector<media::UnreadPart> find_unread_parts(const AVPacket& file, AVCodecID codec) {
  const std::span bytes = av::bytes_of(file);
  const std::optional<media::TiffView> tiff = media::TiffView::of(as_text(bytes));
  const auto has = [&](media::TiffTag tag) {
    return tiff && tiff->value(tiff->first_directory(), tag) != 0;
  };
  std::vector<media::UnreadPart> parts;
  // What follows a camera's photo is a preview of it.
  if ((tiff && count_pictures(*tiff, bytes.size()) > 1) ||
      (split_photo(bytes).exif.empty() && has_second_image(file, codec))) {
    parts.push_back({"every picture but the first",
                     "an image file gives one frame; save them as a numbered sequence"});
  }
  if (has(media::TiffTag::kExifDirectory) || has(media::TiffTag::kGpsDirectory) ||
      has(media::TiffTag::kXmp)) {
    parts.push_back({"the TIFF's EXIF, GPS and XMP tags",
                     "they are read only from JPEG and PNG; exiftool -tagsFromFile copies them"});
  }
  if (has(media::TiffTag::kGeoKeys)) parts.push_back({"the GeoTIFF tags", "they are not read"});
  return parts;
}

bool is_cut_jpeg(std::span<const std::uint8_t> file) {
  const std::string_view text = as_text(file);
  return text.starts_with(kJpegStart) &&
         split_jpeg(text).jpeg_scans.rfind("\xFF\xD9") == std::string_view::npos;
}

bool is_animated_webp(std::span<const std::uint8_t> file) {
  constexpr std::size_t kFlagsAt = 20;
  constexpr std::uint8_t kAnimationFlag = 2;
  const std::string_view text = as_text(file);
  return file.size() > kFlagsAt && text.starts_with("RIFF") && text.substr(8, 8) == "WEBPVP8X" &&
         (file[kFlagsAt] & kAnimationFlag) != 0;
}

}  // namespace framepipe::decode
