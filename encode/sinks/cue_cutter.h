#pragma once

#include <functional>
#include <string_view>

#include "core/line_reader.h"

/// Cutting subtitle files to a part of their video. Cues that overlap the part are kept, shortened
/// to it, and moved to start with it. The result is UTF-8 with LF.
namespace framepipe::encode {

/// In seconds since the input's first shown frame.
struct TimeSpan {
  double start = 0;
  double end = 0;
};

/// What a cut met.
struct CueCount {
  long long timed = 0;       ///< inside the part or not
  long long unreadable = 0;  ///< left out, because their times cannot be read
};

/// Takes each line of the result, without its end.
using LineConsumer = std::function<void(std::string_view line)>;

/// A SubRip file, whose cues are numbered afresh.
CueCount cut_subrip(LineReader& lines, TimeSpan span, const LineConsumer& consume);

/// An Advanced SubStation file, of which every line that is not an event is kept.
CueCount cut_substation(LineReader& lines, TimeSpan span, const LineConsumer& consume);

}  // namespace framepipe::encode
