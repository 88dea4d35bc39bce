#include "media/mp4_box.h"

#include <algorithm>
#include <utility>

#include "core/bytes.h"

namespace framepipe::media {

std::optional<BoxHeader> parse_box_header(std::string_view bytes) {
  BoxHeader box{std::string(part_of(bytes, 4, 4)), big_endian(part_of(bytes, 0, 4))};
  if (box.box_bytes == 1) {
    box.box_bytes = big_endian(part_of(bytes, BoxHeader::kShortBytes, 8));
    box.header_bytes = BoxHeader::kLongBytes;
  }
  if (std::cmp_less(std::min<std::uint64_t>(box.box_bytes, bytes.size()), box.header_bytes))
    return std::nullopt;
  return box;
}

Boxes take_boxes(std::string_view& bytes) {
  Boxes boxes;
  while (const std::optional<BoxHeader> header = parse_box_header(bytes)) {
    if (header->box_bytes > bytes.size()) break;
    const std::string_view box = bytes.substr(0, header->box_bytes);
    boxes.push_back({header->type, std::string(box.substr(header->header_bytes))});
    bytes.remove_prefix(box.size());
  }
  return boxes;
}

std::string serialize(const Boxes& boxes) {
  std::string bytes;
  for (const Box& box : boxes) {
    bytes += to_big_endian(BoxHeader::kShortBytes + box.body.size(), 4);
    bytes.append(box.type).append(box.body);
  }
  return bytes;
}

const Box* find_box(const Boxes& boxes, std::string_view type) {
  const auto found =
      std::find_if(boxes.begin(), boxes.end(), [&](const Box& box) { return box.type == type; });
  return found != boxes.end() ? &*found : nullptr;
}

std::string_view handler_type(std::string_view body) {
  return part_of(body, kHandlerTypeOffset, 4);
}

std::optional<std::size_t> sample_entry_fields(std::string_view handler, std::string_view body) {
  std::size_t bytes = 78;
  if (handler == "soun") {
    const std::uint64_t version = big_endian(part_of(body, 8, 2));  // QuickTime's; MP4 has 0
    bytes = version == 2 ? 64 : version == 1 ? 44 : 28;
  } else if (handler != "vide") {
    return std::nullopt;
  }
  return bytes <= body.size() ? std::optional(bytes) : std::nullopt;
}

std::uint32_t track_id(std::string_view body) {
  const bool has_long_times = body.starts_with('\1');
  return static_cast<std::uint32_t>(big_endian(part_of(body, has_long_times ? 20 : 12, 4)));
}

}  // namespace framepipe::media
