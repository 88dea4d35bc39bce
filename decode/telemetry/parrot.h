#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "decode/telemetry/flight_log.h"

namespace framepipe::decode::telemetry {

enum class ParrotLayout : std::uint8_t { kVersion1, kVersion2Or3, kProtobuf };

/// By the body of a `mett` track's sample entry; empty if the track is not Parrot's.
std::optional<ParrotLayout> parrot_layout(std::string_view sample_entry);

FlightLog parse_parrot(std::span<const Payload> samples, ParrotLayout layout);

}  // namespace framepipe::decode::telemetry
