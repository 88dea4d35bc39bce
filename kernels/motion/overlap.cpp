#include "kernels/motion/overlap.h"

#include <algorithm>
#include <complex>
#include <cstddef>
#include <vector>

namespace framepipe::kernels {
namespace {

using Polygon = std::vector<FramePoint>;

/// The part that lies within `limit` of the middle, along the unit vector `outward`. This is one
/// step of Sutherland and Hodgman's method.
Polygon clipped_polygon(const Polygon& polygon, FramePoint outward, double limit) {
  const auto excess = [&](FramePoint point) { return (point * std::conj(outward)).real() - limit; };
  Polygon inside;
  for (std::size_t i = 0; i < polygon.size(); ++i) {
    const FramePoint from = polygon[i];
    const FramePoint to = polygon[(i + 1) % polygon.size()];
    if (excess(from) <= 0) inside.push_back(from);
    if ((excess(from) <= 0) != (excess(to) <= 0))
      inside.push_back(from + (to - from) * (excess(from) / (excess(from) - excess(to))));
  }
  return inside;
}

double polygon_area(const Polygon& polygon) {
  double twice = 0;
  for (std::size_t i = 0; i < polygon.size(); ++i)
    twice += (std::conj(polygon[i]) * polygon[(i + 1) % polygon.size()]).imag();
  return twice / 2;
}

}  // namespace

double overlap(const CameraMotion& motion, const FrameFormat& format) {
  const double x = format.width * format.pixel_aspect() / 2;
  const double y = format.height / 2.0;
  Polygon common{{-x, -y}, {x, -y}, {x, y}, {-x, y}};
  for (FramePoint& corner : common) corner = motion.to_before(corner);
  for (const double sign : {-1, 1})
    common = clipped_polygon(clipped_polygon(common, {sign, 0}, x), {0, sign}, y);
  return polygon_area(common) / (4 * x * y * std::max(std::norm(motion.turn), 1.0));
}

}  // namespace framepipe::kernels
