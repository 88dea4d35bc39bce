#pragma once

#include <array>
#include <string>
#include <string_view>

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

}  // namespace framepipe::decode::telemetry
