#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

#include "decode/telemetry/flight_log.h"

namespace framepipe::decode::telemetry {

/// Each sample of DJI's `djmd` track is a protobuf message, but only the first has the clip's
/// header and the stream's, without which readers do not know the schema. This hands them on.
class DjmdHeaders {
 public:
  /// Remembers the headers in a sample that is cut off, if it has any.
  void remember(std::string_view sample);

  /// What to put before `sample`, so that it has them all.
  std::string missing_from(std::string_view sample) const;

 private:
  std::array<std::string, 2> fields_;
};

/// The product's name in a sample that has the clip's header; else empty.
std::string_view model_in_djmd(std::string_view sample);

/// The samples of a `djmd` track. Positions are found by their form, so a model that is not known
/// here, or a clip that has lost its header, has them too. The camera's settings need a known one.
FlightLog parse_djmd(std::span<const Payload> samples);

}  // namespace framepipe::decode::telemetry
