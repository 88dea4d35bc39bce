#pragma once

#include "kernels/common/border.h"
#include "stages/stage.h"

/// The parameters that several stages have, and what their values mean.
namespace framepipe::stages {

inline constexpr double kMinSigma = 0.01;
inline constexpr double kMaxSigma = 100;
inline constexpr double kDefaultEpsilon = 0.0001;

Parameter planes_parameter();
Parameter border_parameter();
Parameter iterations_parameter();
Parameter sigma_parameter();
Parameter epsilon_parameter();
Parameter gain_parameter();
Parameter wavelet_levels_parameter();

/// How many planes, from the first, the `planes` argument picks. Never alpha.
int chosen_planes(const StageSetup& setup);
kernels::Border chosen_border(const Arguments& arguments);

/// The time constant of a kernels::TableSmoother; 0 for none.
Parameter smooth_parameter(double default_seconds);

}  // namespace framepipe::stages
