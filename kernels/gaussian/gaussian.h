#pragma once

#include "core/parameters.h"
#include "kernels/separable/separable.h"

namespace framepipe {

inline constexpr double kMinSigma = 0.01;
inline constexpr double kMaxSigma = 100;
inline constexpr double kDefaultEpsilon = 0.0001;

Parameter sigma_parameter();
Parameter epsilon_parameter();

/// The weights of a blur by `sigma` luma samples on one plane, out to where they fall to `epsilon`
/// of the middle one. A sigma of 0 copies.
SeparableTaps gaussian_taps(double sigma, double epsilon, const FrameFormat& format, int plane);

}  // namespace framepipe
