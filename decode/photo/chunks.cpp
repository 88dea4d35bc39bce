#include "decode/photo/chunks.h"

extern "C" {
#include <libavutil/crc.h>
}

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <initializer_list>
#include <string>
#include <vector>

#include "core/bytes.h"
#include "core/text.h"

namespace framepipe::decode {
namespace {

struct Chunk {
  std::string_view type;
  std::string_view content;

  bool is(std::initializer_list<std::string_view> types) const {
    return std::find(types.begin(), types.end(), type) != types.end();
  }
};

std::size_t little_endian(std::string_view bytes) {
  return big_endian(std::string(bytes.rbegin(), bytes.rend()));
}

/// True if a chunk that describes colours says what readers assume without it.
bool says_srgb(const Chunk& chunk) {
  const auto is_near = [&](std::initializer_list<std::int64_t> wanted) {
    constexpr int kTolerance = 100;  // in PNG's hundred thousandths
    std::string_view rest = chunk.content;
    return rest.size() == 4 * wanted.size() &&
           std::all_of(wanted.begin(), wanted.end(), [&](std::int64_t number) {
             const auto stored = static_cast<std::int64_t>(big_endian(rest.substr(0, 4)));
             rest.remove_prefix(4);
             return std::abs(stored - number) <= kTolerance;
           });
  };
  if (chunk.type == "gAMA") return is_near({45455});
  if (chunk.type == "cHRM") return is_near({31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000});
  return chunk.type == "sRGB" || (chunk.type == "cICP" && chunk.content.starts_with("\x01\x0D"));
}

void take_png_text(const Chunk& chunk, PhotoInfo& info, std::vector<std::string>& unknown) {
  const std::string_view keyword = chunk.content.substr(0, chunk.content.find('\0'));
  if (chunk.type == "iTXt" && chunk.content.starts_with(media::kPngXmpPreamble)) {
    info.set_xmp(chunk.content.substr(media::kPngXmpPreamble.size()));
  } else if (keyword.starts_with("Raw profile") || keyword == "XML:com.adobe.xmp") {
    // EXIF or XMP in a form in which its size and orientation cannot be corrected.
    unknown.push_back(fmt::format("{} ({})", chunk.type, text::excerpt(keyword)));
  } else if (keyword != "Software") {
    info.contents.metadata.png_texts.push_back(std::string(chunk.type).append(chunk.content));
  }
}

void take_png_chunk(const Chunk& chunk, PhotoInfo& info, std::vector<std::string>& unknown) {
  // The picture itself, and what tells how it was stored.
  if (chunk.is({"IHDR", "PLTE", "tRNS", "IDAT", "IEND", "pHYs", "tIME", "sBIT", "bKGD"})) return;
  if (chunk.type == "eXIf") {
    info.set_exif(chunk.content);
  } else if (chunk.is({"tEXt", "zTXt", "iTXt"})) {
    take_png_text(chunk, info, unknown);
  } else if (chunk.is({"acTL", "fcTL", "fdAT"})) {
    info.note_further_pictures();
  } else if (chunk.type == "iCCP") {  // FFmpeg has inflated it, if it could
    if (!info.contents.metadata.has_color_profile)
      info.note_unread("the ICC profile", "it is damaged");
  } else if (!says_srgb(chunk)) {
    unknown.push_back(text::excerpt(chunk.type));
  }
}

}  // namespace

bool is_webp(std::string_view file) {
  return file.size() >= 12 && file.starts_with("RIFF") && file.substr(8, 4) == "WEBP";
}

bool is_animated_webp(std::string_view file) {
  constexpr std::size_t kFlagsAt = 20;
  constexpr char kAnimationFlag = 2;
  return is_webp(file) && file.size() > kFlagsAt && file.substr(12, 4) == "VP8X" &&
         (file[kFlagsAt] & kAnimationFlag) != 0;
}

void describe_png(std::string_view file, PhotoInfo& info) {
  constexpr std::size_t kChunkOverhead = 12;  // length, type and checksum
  std::vector<std::string> unknown;
  file.remove_prefix(kPngSignature.size());
  for (Chunk chunk; chunk.type != "IEND";) {
    const std::size_t length = big_endian(file.substr(0, 4));
    if (file.size() < length + kChunkOverhead) {
      info.note_damage("it is cut short");
      file = {};
      break;
    }
    chunk = {file.substr(4, 4), file.substr(8, length)};
    const std::uint32_t checksum =
        ~av_crc(av_crc_get_table(AV_CRC_32_IEEE_LE), ~0U,
                reinterpret_cast<const std::uint8_t*>(chunk.type.data()), 4 + length);
    const bool is_intact = checksum == big_endian(file.substr(8 + length, 4));
    file.remove_prefix(length + kChunkOverhead);
    if (is_intact) {
      take_png_chunk(chunk, info, unknown);
    } else if (info.damage.empty()) {
      info.note_damage(fmt::format("its {} chunk fails its checksum", text::excerpt(chunk.type)));
    }
  }
  info.note_unknown("PNG chunk", std::move(unknown));
  info.note_trailer(file, kPngSignature);
}

void describe_webp(std::string_view file, PhotoInfo& info) {
  constexpr std::size_t kHeaderBytes = 8;  // type and length
  const auto end = round_up<std::size_t>(kHeaderBytes + little_endian(file.substr(4, 4)), 2);
  if (end > file.size() + 1) info.note_damage("it is cut short");
  if (end < file.size()) info.note_trailer(file.substr(end), "RIFF");
  file = file.substr(0, end);

  std::vector<std::string> unknown;
  for (std::size_t at = 12; at + kHeaderBytes <= file.size();) {
    const std::size_t length = little_endian(file.substr(at + 4, 4));
    const Chunk chunk{file.substr(at, 4), file.substr(at + kHeaderBytes, length)};
    at += kHeaderBytes + round_up<std::size_t>(length, 2);
    if (chunk.type == "EXIF") {
      info.set_exif(chunk.content);
    } else if (chunk.type == "XMP ") {
      info.set_xmp(chunk.content);
    } else if (chunk.type == "ICCP") {
      info.set_color_profile(chunk.content);
    } else if (chunk.is({"ANIM", "ANMF"})) {
      info.note_further_pictures();
    } else if (!chunk.is({"VP8X", "VP8 ", "VP8L", "ALPH"})) {
      unknown.push_back(text::excerpt(chunk.type));
    }
  }
  info.note_unknown("WebP chunk", std::move(unknown));
}

}  // namespace framepipe::decode
