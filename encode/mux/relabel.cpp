#include "encode/mux/relabel.h"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <array>
#include <vector>

#include "framepipe/error.h"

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
    for (std::int64_t start = parent.body; start + 8 <= parent.end;) {
      std::array<char, 16> header{};
      file.seek(start);
      file.read(std::as_writable_bytes(std::span(header)));
      const bool is_wide = AV_RB32(header.data()) == 1;
      const std::int64_t size = is_wide ? AV_RB64(&header[8]) : AV_RB32(header.data());
      if (size < 8) break;
      if (std::string_view(&header[4], 4) == type) {
        children.push_back({start, start + (is_wide ? 16 : 8), start + size});
      }
      start += size;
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
