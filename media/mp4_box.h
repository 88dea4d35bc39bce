#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace framepipe::media {

/// What starts each box of an MP4 or MOV file.
struct BoxHeader {
  static constexpr int kShortBytes = 8;
  static constexpr int kLongBytes = 16;

  std::string type;
  std::uint64_t box_bytes = 0;  ///< with the header
  int header_bytes = kShortBytes;
};

/// From the start of a box. Empty unless `bytes` has a whole header, with a size that a box can
/// have.
std::optional<BoxHeader> parse_box_header(std::string_view bytes);

/// A box in memory.
struct Box {
  std::string type;
  std::string body;
};

using Boxes = std::vector<Box>;

/// Takes whole boxes off the front of `bytes`, for as long as there are any.
Boxes take_boxes(std::string_view& bytes);

std::string serialize(const Boxes& boxes);

/// The first of that type, or null.
const Box* find_box(const Boxes& boxes, std::string_view type);

/// What starts the `uuid` box in which the first standard for 360 video keeps its XML.
inline constexpr std::string_view kSphericalUuid =
    "\xFF\xCC\x82\x63\xF8\x55\x4A\x93\x88\x14\x58\x7A\x02\x52\x1F\xDD";

/// The bytes in the body of an `stsd` box before its sample entries.
inline constexpr std::size_t kSampleEntriesOffset = 8;

/// The four characters that say what a track holds, from the body of its `hdlr` box.
std::string_view handler_type(std::string_view body);
inline constexpr std::size_t kHandlerTypeOffset = 8;

/// The bytes in the body of a sample entry before its boxes. Empty unless it is for video or sound,
/// and has that many.
std::optional<std::size_t> sample_entry_fields(std::string_view handler, std::string_view body);

/// From the body of a `tkhd` box.
std::uint32_t track_id(std::string_view body);

}  // namespace framepipe::media
