#pragma once

#include <complex>
#include <cstdint>

namespace framepipe {

/// A place in a stored frame, as x + iy from its middle. The unit is a pixel's height along both
/// axes, so that a rotation is a product whatever the pixels' shape.
using FramePoint = std::complex<double>;

/// How the camera moved between a frame and the one before it.
struct CameraMotion {
  enum class Kind : std::uint8_t {
    kMeasured,
    kUnknown,  ///< the frame has no texture to go by
    kCut,      ///< the frame begins a scene
  };

  Kind kind = Kind::kCut;
  std::complex<double> turn = 1;  ///< a rotation and a scale
  FramePoint shift = 0;

  /// Where the frame before showed what this one shows at `point`.
  FramePoint to_before(FramePoint point) const { return turn * point + shift; }
  FramePoint from_before(FramePoint point) const { return (point - shift) / turn; }
};

}  // namespace framepipe
