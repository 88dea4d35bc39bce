#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/bytes.h"

namespace framepipe::media {

/// What starts each box of an MP4 or MOV file.
struct BoxHeader {
  static constexpr int kShortBytes = 8;
  static constexpr int kLongBytes = 16;

  std::string type;
  std::uint64_t box_bytes = 0;  ///< with the header
  int header_bytes = kShortBytes;
};

/// From kLongBytes at the start of a box. Empty unless it gives a size that a box can have.
inline std::optional<BoxHeader> parse_box_header(std::string_view bytes) {
  BoxHeader box{std::string(bytes.substr(4, 4)), big_endian(bytes.substr(0, 4))};
  if (box.box_bytes == 1) {
    box.box_bytes = big_endian(bytes.substr(BoxHeader::kShortBytes, 8));
    box.header_bytes = BoxHeader::kLongBytes;
  }
  if (box.box_bytes < BoxHeader::kShortBytes) return std::nullopt;
  return box;
}

}  // namespace framepipe::media
