#pragma once

#include <complex>
#include <functional>

#include "core/camera_motion.h"
#include "tests/stages/clip.h"
#include "tests/stages/scenery.h"

/// Clips whose motion is known.
namespace framepipe::test {

/// An 8-bit value for each point of the ground.
using Ground = std::function<double(FramePoint)>;

inline Ground rough_ground(std::uint32_t seed, double mean = 120, double deviation = 35) {
  return [scenery = Scenery(seed, mean, deviation)](FramePoint point) {
    return scenery.at(point.real(), point.imag());
  };
}

/// A camera that shows the ground's point `centre + turn * z` at a frame's point `z`.
struct Pose {
  FramePoint centre = 0;
  std::complex<double> turn = 1;
};

/// Every plane shows the same ground, at its own size and the format's depth.
inline Picture film(const Ground& ground, const Pose& pose, const FrameFormat& format) {
  Picture picture;
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    const PlaneShape shape = format.plane_shape(plane);
    const Image image = reference::generate(shape.width, shape.height, [&](int x, int y) {
      const FramePoint point(((x + 0.5) / shape.width - 0.5) * format.width * format.pixel_aspect(),
                             ((y + 0.5) / shape.height - 0.5) * format.height);
      return std::ldexp(ground(pose.centre + pose.turn * point), format.depth - 8);
    });
    picture.push_back(rounded(saturated(image, format.max_value())));
  }
  return picture;
}

inline Clip film(const Ground& ground, const FrameFormat& format, int frames,
                 const std::function<Pose(int frame)>& pose_at) {
  Clip clip{format};
  for (int frame = 0; frame < frames; ++frame) clip.append(film(ground, pose_at(frame), format));
  return clip;
}

/// A hand's shake, of up to about 3 pixels and a degree at 30 frames a second.
inline Pose shake_at(int frame) {
  const auto tones = [&](double a, double b) { return std::sin(a * frame) + std::cos(b * frame); };
  return {1.5 * FramePoint(tones(0.7, 1.9), tones(1.1, 0.5)),
          std::polar(1.0, 0.008 * tones(0.9, 1.6))};
}

}  // namespace framepipe::test
