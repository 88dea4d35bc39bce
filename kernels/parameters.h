#pragma once

#include "kernels/border.h"
#include "kernels/stage.h"

/// The parameters that several stages have, and what their values mean.
namespace framepipe {

Parameter planes_parameter();
Parameter border_parameter();
Parameter iterations_parameter();
Parameter gain_parameter();
Parameter wavelet_levels_parameter();

/// How many planes, from the first, the `planes` argument picks. Never alpha.
int chosen_planes(const StageSetup& setup);
Border chosen_border(const Arguments& arguments);

}  // namespace framepipe
