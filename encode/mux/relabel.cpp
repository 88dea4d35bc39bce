#include "encode/mux/relabel.h"

#include <array>
#include <utility>
#include <vector>

#include "framepipe/error.h"
#include "media/mp4_box.h"

namespace framepipe {
namespace {

struct Box {
  std::int64_t start = 0;
  std::int64_t body = 0;
  std::int64_t end = 0;
};

/// The boxes of `type` directly inside each of `parents`.
std::vector<Box> child_boxes(OutputFile& file, const std::vector<Box>& parents,
                             std::string_view type) {
  std::vector<Box> children;
  for (const Box& parent : parents) {
    for (std::int64_t start = parent.body; start + BoxHeader::kShortBytes <= parent.end;) {
      std::array<std::uint8_t, BoxHeader::kLongBytes> bytes{};
      file.seek(start);
      file.read(std::as_writable_bytes(std::span(bytes)));
      const std::optional<BoxHeader> box = parse_box_header(as_text(bytes));
      if (!box || std::cmp_greater(box->box_bytes, parent.end - start)) break;
      const std::int64_t end = start + static_cast<std::int64_t>(box->box_bytes);
      if (box->type == type) children.push_back({start, start + box->header_bytes, end});
      start = end;
    }
  }
  return children;
}

}  // namespace

void relabel_telemetry(OutputFile& file, std::span<const std::string> types) {
  std::vector<Box> boxes{{.end = file.seek(0, SEEK_END)}};
  for (const char* type : {"moov", "trak", "mdia", "minf", "stbl", "stsd"}) {
    boxes = child_boxes(file, boxes, type);
  }
  for (Box& descriptions : boxes) descriptions.body += 8;  // past the version and the count
  const std::vector<Box> entries = child_boxes(file, boxes, "gpmd");
  if (entries.size() != types.size()) throw Error("could not find the telemetry just written");
  for (std::size_t index = 0; index < entries.size(); ++index) {
    file.seek(entries[index].start + 4);
    file.write(types[index]);
  }
}

}  // namespace framepipe
