#include "decode/demux/image_files.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <fstream>
#include <map>
#include <memory>
#include <string_view>

#include "core/log.h"
#include "decode/demux/tiff_tags.h"
#include "framepipe/error.h"

namespace framepipe::decode {
namespace {

namespace fs = std::filesystem;

/// What FFmpeg makes of the pattern for one number; empty if it is no pattern.
std::string numbered_name(const std::string& pattern, int number) {
  std::array<char, PATH_MAX> name{};
  return av_get_frame_filename(name.data(), name.size(), pattern.c_str(), number) < 0 ? ""
                                                                                      : name.data();
}

std::string_view as_text(std::span<const std::uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::size_t big_endian(std::string_view bytes) {
  std::size_t value = 0;
  for (const unsigned char byte : bytes) value = value << 8 | byte;
  return value;
}

constexpr std::string_view kJpegStart = "\xFF\xD8";

struct JpegParts {
  std::string_view exif;
  std::string_view scans;  ///< all that follows the header's segments
};

JpegParts split_jpeg(std::string_view file) {
  constexpr std::string_view kExifLabel("Exif\0\0", 6);
  JpegParts parts;
  file.remove_prefix(kJpegStart.size());
  while (file.size() >= 4 && file[0] == '\xFF' && file[1] != '\xDA') {
    const std::string_view segment = file.substr(0, 2 + big_endian(file.substr(2, 2)));
    if (file[1] == '\xE1' && parts.exif.empty() && segment.find(kExifLabel) == 4)
      parts.exif = segment.substr(4 + kExifLabel.size());
    file.remove_prefix(file[1] == '\xFF' ? 1 : segment.size());  // a marker may be padded
  }
  parts.scans = file;
  return parts;
}

std::string_view png_exif(std::string_view file) {
  constexpr std::size_t kSignatureBytes = 8;
  constexpr std::size_t kChunkOverhead = 12;  // length, type and checksum
  for (std::size_t at = kSignatureBytes; at + kChunkOverhead <= file.size();) {
    const std::size_t length = big_endian(file.substr(at, 4));
    if (file.substr(at + 4, 4) == "eXIf") return file.substr(at + 8, length);
    at += length + kChunkOverhead;
  }
  return {};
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
  const std::string_view text = as_text(bytes_of(file));
  return first_size > 0 && first_size < file.size &&
         text.substr(first_size).starts_with(text.substr(0, 2));
}

}  // namespace

std::vector<fs::path> list_sequence(const fs::path& pattern) {
  const std::string wanted = pattern.filename();
  const std::string zero = numbered_name(wanted, 0);
  if (zero.empty()) return {};
  // Where the number starts: a long one differs from 0 in its first digit, but for padding.
  const std::string large = numbered_name(wanted, INT_MAX);
  const std::size_t number_at =
      std::mismatch(zero.begin(), zero.end(), large.begin(), large.end()).first - zero.begin();
  const std::size_t suffix_size = large.size() - number_at - std::to_string(INT_MAX).size();

  std::map<int, fs::path> by_number;
  std::error_code unreadable;
  const fs::path folder = pattern.parent_path();
  for (const auto& entry : fs::directory_iterator(folder.empty() ? "." : folder, unreadable)) {
    const std::string name = entry.path().filename();
    if (name.size() < zero.size()) continue;
    int number = 0;
    std::from_chars(name.data() + number_at, name.data() + name.size() - suffix_size, number);
    if (numbered_name(wanted, number) == name) by_number[number] = folder / name;
  }
  if (by_number.empty()) return {};

  const std::int64_t first = by_number.begin()->first;
  const std::int64_t last = by_number.rbegin()->first;
  if (const std::int64_t missing = last - first + 1 - std::ssize(by_number); missing > 0) {
    log::warn("{}: {} of the numbers from {} to {} have no file; the rest follow without a gap",
              pattern.string(), missing, first, last);
  }
  std::vector<fs::path> files;
  files.reserve(by_number.size());
  for (auto& entry : by_number) files.push_back(std::move(entry.second));
  return files;
}

av::Packet read_image(const fs::path& path) {
  std::error_code failure;
  const std::uintmax_t size = fs::file_size(path, failure);
  av::Packet packet = av::make_packet();
  if (failure || size == 0 || size > INT_MAX ||
      av_new_packet(packet.get(), static_cast<int>(size)) < 0 ||
      !std::ifstream(path, std::ios::binary)
           .read(reinterpret_cast<char*>(packet->data), packet->size)) {
    throw Error(fmt::format("{} cannot be read", path.filename().string()));
  }
  packet->flags |= AV_PKT_FLAG_KEY;
  return packet;
}

std::vector<std::uint8_t> find_exif(std::span<const std::uint8_t> file) {
  const std::string_view text = as_text(file);
  const std::string_view exif = text.starts_with(kJpegStart)  ? split_jpeg(text).exif
                                : text.starts_with("\x89PNG") ? png_exif(text)
                                                              : "";
  return {exif.begin(), exif.end()};
}

Orientation find_orientation(std::span<const std::uint8_t> file) {
  const std::vector<std::uint8_t> exif = find_exif(file);
  return read_tiff_tags(as_text(exif.empty() ? file : exif)).orientation;
}

std::vector<UnreadPart> find_unread_parts(const AVPacket& file, AVCodecID codec) {
  const TiffTags tiff = read_tiff_tags(as_text(bytes_of(file)));
  std::vector<UnreadPart> parts;
  // What follows a camera's photo is a preview of it.
  if (tiff.pictures > 1 || (find_exif(bytes_of(file)).empty() && has_second_image(file, codec))) {
    parts.push_back({"every picture but the first",
                     "an image file gives one frame; save them as a numbered sequence"});
  }
  if (tiff.has_camera_data) {
    parts.push_back({"the TIFF's EXIF, GPS and XMP tags",
                     "they are read only from JPEG and PNG; exiftool -tagsFromFile copies them"});
  }
  if (tiff.is_georeferenced) parts.push_back({"the GeoTIFF tags", "they are not read"});
  return parts;
}

bool is_cut_jpeg(std::span<const std::uint8_t> file) {
  const std::string_view text = as_text(file);
  return text.starts_with(kJpegStart) &&
         split_jpeg(text).scans.rfind("\xFF\xD9") == std::string_view::npos;
}

}  // namespace framepipe::decode
