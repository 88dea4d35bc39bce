#pragma once

#include <span>

#include "decode/telemetry/flight_log.h"

namespace framepipe::decode::telemetry {

/// The packets of a KLV track: MISB ST 0601, or the older set with 16-byte keys that it replaced.
/// A set that is cut short or fails its checksum costs only itself, and other sets are passed over.
FlightLog parse_klv(std::span<const Payload> packets);

}  // namespace framepipe::decode::telemetry
