#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "decode/inventory/file_bytes.h"
#include "decode/inventory/findings.h"
#include "media/native_parts.h"

namespace framepipe::decode {

struct MovieSurvey {
  media::MovieBoxes movie;  ///< with nothing in `untagged` yet
  std::vector<media::TrackBoxes> tracks;
  /// Where each `mdat` starts and ends. Empty if there are fragments, which the index may not list.
  std::vector<std::pair<std::int64_t, std::int64_t>> sample_boxes;
};

/// Sorts the boxes of an MP4 or MOV file. Those that index the samples or describe their coding are
/// passed over, since a muxer makes them afresh. User data and extensions are returned. Any other
/// could hold offsets into this file, and goes to `findings`. Empty if there is no plain `moov`.
std::optional<MovieSurvey> survey_movie(const FileBytes& file, bool is_trimmed, Findings& findings);

}  // namespace framepipe::decode
