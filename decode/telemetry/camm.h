#pragma once

#include <span>

#include "decode/telemetry/flight_log.h"

namespace framepipe::decode::telemetry {

/// The samples of a `camm` track, Google's camera motion metadata. Its clock is not read, since
/// cameras disagree on whether it counts from 1970 or from 1980.
FlightLog parse_camm(std::span<const Payload> samples);

}  // namespace framepipe::decode::telemetry
