#include "core/geo_position.h"

#include <array>
#include <cmath>
#include <numbers>

namespace framepipe {
namespace {

/// Earth-centred coordinates have no seam at the poles or at 180 degrees.
std::array<double, 3> earth_centred(const GeoPosition& position, double height) {
  constexpr double kEquatorRadius = 6'378'137;
  constexpr double kEccentricitySquared = 6.69437999014e-3;
  const double latitude = position.latitude * std::numbers::pi / 180;
  const double longitude = position.longitude * std::numbers::pi / 180;
  const double sine = std::sin(latitude);
  const double normal = kEquatorRadius / std::sqrt(1 - kEccentricitySquared * sine * sine);
  const double from_axis = (normal + height) * std::cos(latitude);
  return {from_axis * std::cos(longitude), from_axis * std::sin(longitude),
          (normal * (1 - kEccentricitySquared) + height) * sine};
}

}  // namespace

double metres_between(const GeoPosition& a, const GeoPosition& b) {
  const bool has_heights = a.altitude_m && b.altitude_m;
  const std::array<double, 3> from = earth_centred(a, has_heights ? *a.altitude_m : 0);
  const std::array<double, 3> to = earth_centred(b, has_heights ? *b.altitude_m : 0);
  return std::hypot(to[0] - from[0], to[1] - from[1], to[2] - from[2]);
}

}  // namespace framepipe
