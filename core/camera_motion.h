#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <optional>

namespace framepipe {

/// A place in a stored frame, as x + iy from its middle. The unit is a pixel's height along both
/// axes, so that a rotation is a product whatever the pixels' shape.
using FramePoint = std::complex<double>;

/// How two views of flat ground map onto each other, as a matrix that takes (x, y, 1).
struct Homography {
  std::array<std::array<double, 3>, 3> rows{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

  double row_times(int row, FramePoint point) const {
    return rows[row][0] * point.real() + rows[row][1] * point.imag() + rows[row][2];
  }

  /// `first`, and then this.
  Homography operator*(const Homography& first) const {
    Homography product;
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) {
        product.rows[i][j] = rows[i][0] * first.rows[0][j] + rows[i][1] * first.rows[1][j] +
                             rows[i][2] * first.rows[2][j];
      }
    }
    return product;
  }

  /// The adjugate, which is the inverse but for a factor that changes no point.
  Homography inverse() const {
    Homography adjugate;
    const auto at = [&](int i, int j) { return rows[i % 3][j % 3]; };
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j)
        adjugate.rows[j][i] =
            at(i + 1, j + 1) * at(i + 2, j + 2) - at(i + 1, j + 2) * at(i + 2, j + 1);
    }
    return adjugate;
  }
};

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
  /// As `to_before`, but true of a tilted camera too. Only for a meter that is asked for it.
  std::optional<Homography> perspective;

  /// Where the frame before showed what this one shows at `point`.
  FramePoint to_before(FramePoint point) const { return turn * point + shift; }
  FramePoint from_before(FramePoint point) const { return (point - shift) / turn; }
};

}  // namespace framepipe
