#include "decode/photo/jpeg_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "core/bytes.h"
#include "core/text.h"
#include "media/output_tag.h"
#include "media/tiff.h"

namespace framepipe::decode {
namespace {

using namespace std::string_view_literals;

enum JpegMarker : std::uint8_t {
  kBaselineFrame = 0xC0,
  kFirstRestart = 0xD0,
  kStartOfImage = 0xD8,
  kEndOfImage = 0xD9,
  kStartOfScan = 0xDA,
  kApp0 = 0xE0,
  kApp1 = 0xE1,
  kApp2 = 0xE2,
  kApp3 = 0xE3,
  kApp13 = 0xED,
  kApp14 = 0xEE,
  kApp15 = 0xEF,
  kLosslessLsFrame = 0xF7,
  kComment = 0xFE,
};

constexpr std::size_t kSegmentHeaderBytes = 4;  // the marker and the length
constexpr std::string_view kLimitedRangeComment = "CS=ITU601";

/// A stuffed zero, a restart, or a value that only damage gives.
bool has_no_segment(std::uint8_t marker) {
  return marker < kBaselineFrame || (marker >= kFirstRestart && marker <= kStartOfImage);
}

/// False for the notes that encoders leave about themselves.
bool is_users_comment(std::string_view comment) {
  return !is_padding(comment) && !comment.starts_with("Lavc") &&
         !comment.starts_with(kLimitedRangeComment) && !comment.starts_with(media::kOutputTag);
}

/// Such as `APP7 (DJI-DBG)`. Most segments start with a name.
std::string name_of_segment(std::uint8_t marker, std::string_view content) {
  const std::string_view name = content.substr(0, content.find('\0'));
  const auto is_printable = [](char letter) { return letter >= ' ' && letter <= '~'; };
  const bool has_name = name.size() > 1 && name.size() < content.size() &&
                        std::all_of(name.begin(), name.end(), is_printable);
  const std::string label = fmt::format("APP{}", marker - kApp0);
  return has_name ? fmt::format("{} ({})", label, text::excerpt(name)) : label;
}

}  // namespace

JpegFile::JpegFile(std::string_view bytes) : picture_(bytes) {
  for (std::size_t at = 2; at < bytes.size();) {
    const std::size_t start = bytes.find('\xFF', at);
    const std::size_t code = bytes.find_first_not_of('\xFF', start);  // a marker may be padded
    if (code == std::string_view::npos) return;
    if (scans_ == 0 && !is_padding(bytes.substr(at, start - at))) stray_bytes_ += start - at;
    const auto marker = static_cast<std::uint8_t>(bytes[code]);
    at = code + 1;
    if (has_no_segment(marker)) continue;
    if (marker == kEndOfImage) {
      picture_ = bytes.substr(0, at);
      trailer_ = bytes.substr(at);
      has_end_ = true;
      return;
    }
    const std::size_t length = std::max<std::size_t>(big_endian(bytes.substr(at, 2)), 2);
    if (length > bytes.size() - at) {
      picture_ = bytes.substr(0, start);
      return;
    }
    segments_.push_back({marker, bytes.substr(at + 2, length - 2)});
    scans_ += marker == kStartOfScan ? 1 : 0;
    at += length;
  }
}

bool JpegFile::suits_libjpeg() const {
  for (const auto& [marker, content] : segments_) {
    const bool is_frame = marker >> 4U == 0xC && (marker == kBaselineFrame || marker % 4 != 0);
    if (marker == kLosslessLsFrame) return false;
    if (is_frame) return marker % 4 != 3 && content.starts_with('\x08');
  }
  return true;
}

bool JpegFile::has_limited_range() const {
  return std::any_of(segments_.begin(), segments_.end(), [](const Segment& segment) {
    return segment.is(kComment, kLimitedRangeComment);
  });
}

std::string_view JpegFile::picture_index() const {
  for (const Segment& segment : segments_) {
    if (segment.is(kApp2, media::kPictureIndexPreamble))
      return segment.content.substr(media::kPictureIndexPreamble.size());
  }
  return {};
}

std::vector<std::size_t> JpegFile::further_picture_offsets() const {
  const std::string_view block = picture_index();
  const std::optional<media::TiffView> index = media::TiffView::of(block);
  if (!index) return {};
  std::vector<std::size_t> offsets;
  for (const media::IndexedPicture& picture : media::list_pictures(*index))
    offsets.push_back(block.data() - picture_.data() + index->number(picture.offset));
  if (!offsets.empty()) offsets.erase(offsets.begin());
  return offsets;
}

void JpegFile::describe(PhotoInfo& info) const {
  constexpr std::size_t kMostStrayBytes = 64;  // some cameras get a segment's length a little wrong
  if (!has_end_) info.note_damage("it is cut short");
  if (stray_bytes_ > kMostStrayBytes) info.note_damage("part of its header is unreadable");

  std::vector<Segment> unknown;
  for (const Segment& segment : segments_) {
    const auto& [marker, content] = segment;
    const bool describes_coding = segment.is(kApp0, "JFIF") || segment.is(kApp0, "JFXX") ||
                                  segment.is(kApp0, "AVI1") || segment.is(kApp14, "Adobe");
    const bool is_read_apart = segment.is(kApp2, media::kProfilePreamble) ||
                               segment.is(kApp2, media::kPictureIndexPreamble);
    if (segment.is(kApp1, media::kExifPreamble)) {
      info.set_exif(content);
    } else if (segment.is(kApp1, media::kXmpPreamble)) {
      info.set_xmp(content.substr(media::kXmpPreamble.size()));
    } else if (marker == kComment && is_users_comment(content)) {
      info.contents.metadata.jpeg_comments.emplace_back(content);
    } else if (marker >= kApp0 && marker <= kApp15 && !describes_coding && !is_read_apart) {
      unknown.push_back(segment);
    }
  }
  describe_profile(info);
  if (is_radiometric(unknown)) {
    info.contents.metadata.thermal = thermal_data(unknown, info.format);
    return;
  }

  std::vector<std::string> names;
  for (const Segment& segment : unknown) {
    if (segment.is(kApp13, "Photoshop")) {
      info.note_unread("the IPTC and Photoshop data", "it is not read");
    } else if (!is_padding(segment.content) && !segment.content.starts_with("PADDING\0"sv)) {
      names.push_back(name_of_segment(segment.marker, segment.content));
    }
  }
  info.note_unknown("JPEG segment", std::move(names));
  describe_trailer(info);
}

/// A profile is cut into segments, each of which starts with its number and their count.
void JpegFile::describe_profile(PhotoInfo& info) const {
  std::multimap<std::uint8_t, std::string_view> pieces;
  for (const Segment& segment : segments_) {
    if (!segment.is(kApp2, media::kProfilePreamble)) continue;
    const std::string_view piece = segment.content.substr(media::kProfilePreamble.size());
    pieces.emplace(big_endian(piece.substr(0, 1)), piece);
  }
  std::string profile;
  std::size_t expected = 1;
  for (const auto& [number, piece] : pieces) {
    if (piece.size() < 2 || number != expected++ || big_endian(piece.substr(1, 1)) != pieces.size())
      return info.note_unread("the ICC profile", "it is damaged");
    profile += piece.substr(2);
  }
  info.set_color_profile(profile);
}

void JpegFile::describe_trailer(PhotoInfo& info) const {
  const std::optional<media::TiffView> index = media::TiffView::of(picture_index());
  const auto pictures = index ? media::list_pictures(*index) : std::vector<media::IndexedPicture>{};
  // An editor may have removed the pictures and left their index.
  if (pictures.size() < 2 || trailer_.find(kJpegSignature) == std::string_view::npos)
    return info.note_trailer(trailer_, kJpegSignature);
  const auto is_preview = [](const media::IndexedPicture& picture) { return picture.is_preview; };
  if (!std::all_of(pictures.begin() + 1, pictures.end(), is_preview))
    return info.note_further_pictures();
  info.note_unread("the preview that follows the picture", "it shows the picture as it was");
}

/// FLIR and InfiRay name their segments. DJI fills APP3 with bare samples.
bool JpegFile::is_radiometric(const std::vector<Segment>& unknown) {
  constexpr std::size_t kFewestSampleBytes = 4096;  // more than the tags that others put in APP3
  std::size_t sample_bytes = 0;
  for (const Segment& segment : unknown) {
    const bool is_infiray =
        segment.marker == kApp2 && segment.content.substr(0, 10).ends_with("IJPEG\0"sv);
    if (is_infiray || segment.is(kApp1, "FLIR\0"sv)) return true;
    if (segment.marker != kApp3) continue;
    if (sample_bytes == 0 && segment.content.starts_with(kJpegSignature))
      return false;  // a preview
    sample_bytes += segment.content.size();
  }
  return sample_bytes >= kFewestSampleBytes;
}

media::ThermalData JpegFile::thermal_data(const std::vector<Segment>& segments,
                                          const FrameFormat& format) const {
  media::ThermalData data{.width = format.width,
                          .height = format.height,
                          .is_upright = format.orientation == Orientation{},
                          .trailer = std::string(trailer_)};
  for (const Segment& segment : segments) {
    data.segments.append(segment.content.data() - kSegmentHeaderBytes,
                         segment.content.size() + kSegmentHeaderBytes);
  }

  const std::vector<std::size_t> offsets = further_picture_offsets();
  const auto is_in_trailer = [&](std::size_t offset) {
    return offset >= picture_.size() && offset < picture_.size() + trailer_.size();
  };
  if (offsets.empty() || !std::all_of(offsets.begin(), offsets.end(), is_in_trailer)) return data;
  data.picture_index = picture_index();
  const media::TiffView index = *media::TiffView::of(picture_index());
  const std::vector<media::IndexedPicture> pictures = media::list_pictures(index);
  for (std::size_t further = 0; further < offsets.size(); ++further) {
    index.store(pictures[further + 1].offset, offsets[further] - picture_.size(),
                std::as_writable_bytes(std::span(data.picture_index)));
  }
  return data;
}

}  // namespace framepipe::decode
