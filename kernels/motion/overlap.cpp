#include "kernels/motion/overlap.h"

#include <complex>
#include <cstddef>
#include <vector>

namespace framepipe::kernels {
namespace {

using Polygon = std::vector<FramePoint>;

/// The part where the linear function `excess` is not above 0: one step of Sutherland and
/// Hodgman's method.
template <typename Excess>
Polygon clipped_polygon(const Polygon& polygon, const Excess& excess) {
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

/// The share of a picture that `motion` leaves inside it. Clipping before the division keeps out
/// the points that it takes past the horizon.
double share_left_inside(const Homography& motion, FramePoint corner) {
  Polygon part{-corner, std::conj(corner), corner, -std::conj(corner)};
  for (const int axis : {0, 1}) {
    const double limit = axis == 0 ? corner.real() : corner.imag();
    for (const double sign : {-1, 1}) {
      part = clipped_polygon(part, [&](FramePoint point) {
        return sign * motion.row_times(axis, point) - limit * motion.row_times(2, point);
      });
    }
  }
  return polygon_area(part) / (4 * corner.real() * corner.imag());
}

}  // namespace

std::array<double, 2> overlaps(const Homography& motion, const FrameFormat& format) {
  const FramePoint corner(format.width * format.pixel_aspect() / 2, format.height / 2.0);
  return {share_left_inside(motion, corner), share_left_inside(motion.inverse(), corner)};
}

}  // namespace framepipe::kernels
