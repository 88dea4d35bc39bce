#pragma once

#include <vector>

#include "kernels/denoise/denoise.h"
#include "kernels/dwt/dwt.h"
#include "tests/reference/image.h"

namespace framepipe::reference {

/// Coefficients in quadrant layout.
Image dwt(const kernels::DwtSpec& spec, Image samples);

/// Saturated, but not rounded.
Image inverse_dwt(const kernels::DwtSpec& spec, Image coefficients);
Image denoise(const kernels::DenoiseSpec& spec, const Image& input);

/// From each band's impulse response, finest first; `levels` is at most 8.
std::vector<kernels::NoiseGain> noise_gains(int levels);

}  // namespace framepipe::reference
