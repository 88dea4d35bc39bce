#pragma once

#include <span>

#include "decode/telemetry/flight_log.h"

namespace framepipe::decode::telemetry {

/// The packets of a GoPro `gpmd` track: GPS9 (HERO11 on), GPS5 (HERO5 on), or the Karma drone's own
/// position. Samples with no fix, or a poor one, are left out; a 2D fix has no altitude. A damaged
/// packet costs only the rest of itself.
FlightLog parse_gpmd(std::span<const Payload> packets);

}  // namespace framepipe::decode::telemetry
