#include "encode/tags.h"

#include <vector>

#include "core/text.h"

namespace framepipe {

std::optional<std::string> find_tag(const Recording& recording, std::string_view key) {
  std::vector<const Tags*> places{&recording.video.tags, &recording.tags};
  for (const Track& track : recording.other_tracks) places.push_back(&track.tags);
  for (const Tags* tags : places) {
    for (const auto& [name, value] : *tags) {
      if (text::lower_case(name) == key) return value;
    }
  }
  return std::nullopt;
}

}  // namespace framepipe
