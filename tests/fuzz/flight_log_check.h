#pragma once

#include <cmath>
#include <cstdlib>

#include "decode/telemetry/flight_log.h"

namespace framepipe::test {

/// Whatever was read, a fix must be fit to write into a photo.
inline void abort_unless_sane(const decode::telemetry::FlightLog& log) {
  for (const double seconds : {0.0, 0.3, 1.5, 100.0}) {
    const media::Fix fix = log.at(seconds);
    const media::Position position = fix.position.value_or(media::Position{});
    const bool is_sane = std::abs(position.latitude) <= 90 && std::abs(position.longitude) <= 180 &&
                         std::isfinite(position.altitude_m.value_or(0)) &&
                         std::isfinite(fix.unix_seconds.value_or(0));
    if (!is_sane) std::abort();
  }
}

}  // namespace framepipe::test
