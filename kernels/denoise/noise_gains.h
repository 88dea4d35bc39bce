#pragma once

#include <vector>

#include "kernels/denoise/denoise.h"

namespace framepipe {

/// The gain of each of `levels` levels of the 9/7 transform, finest first.
std::vector<NoiseGain> cdf97_noise_gains(int levels);

}  // namespace framepipe
