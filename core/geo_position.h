#pragma once

#include <optional>

namespace framepipe {

/// Where the camera was.
struct GeoPosition {
  double latitude = 0;  ///< degrees north
  double longitude = 0;
  std::optional<double> altitude_m;  ///< absolute
};

/// In a straight line, on the WGS 84 ellipsoid. Height counts only if both have one.
double metres_between(const GeoPosition& a, const GeoPosition& b);

}  // namespace framepipe
