#pragma once

#include <cstddef>
#include <stop_token>
#include <string>
#include <vector>

#include "decode/telemetry/flight_log.h"

namespace framepipe::decode::telemetry {

/// Several hours of the wordiest sidecar or track.
inline constexpr std::size_t kMaxTelemetryBytes = std::size_t{512} << 20;

struct TrackPlace {
  std::string path;
  int index = 0;
  int video_index = 0;
  double origin = 0;  ///< the first shown frame's time, on the container's own timeline
};

/// Opens the file again, since a frame needs the fix after it too. An MP4's index lets this skip
/// the video. Throws an Error that gives the cause.
std::vector<Payload> read_track(const TrackPlace& place, const std::stop_token& stop);

}  // namespace framepipe::decode::telemetry
