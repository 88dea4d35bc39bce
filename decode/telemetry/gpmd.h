#pragma once

#include <span>
#include <string_view>

#include "decode/telemetry/flight_log.h"

namespace framepipe::decode::telemetry {

/// The packets of a GoPro `gpmd` track: GPS9 (HERO11 on), GPS5 (HERO5 on), or the Karma drone's own
/// position. Samples with no fix, or a poor one, are left out; a 2D fix has no altitude. A damaged
/// packet costs only the rest of itself.
FlightLog parse_gpmd(std::span<const Payload> packets);

/// The camera's model in the body of a `udta/GPMF` box, with any padding; empty if it has none.
std::string_view model_in_gpmf(std::string_view header);

}  // namespace framepipe::decode::telemetry
