#pragma once

#include <span>
#include <string_view>

#include "core/line_reader.h"
#include "decode/telemetry/flight_log.h"

/// DJI's and Autel's telemetry, which is written as subtitles. A bad line costs only its own cue.
namespace framepipe::decode::telemetry {

/// A .SRT file. A cue's time is its start. In a file with no timing lines, it is the time on the
/// cue's clock less that on the first cue's.
FlightLog parse_srt(LineReader lines);
inline FlightLog parse_srt(std::string_view bytes) { return parse_srt(LineReader(bytes)); }

/// An .ASS file.
FlightLog parse_substation(LineReader lines);

/// The text of each cue of a subtitle track.
FlightLog parse_subtitles(std::span<const Payload> cues);

}  // namespace framepipe::decode::telemetry
