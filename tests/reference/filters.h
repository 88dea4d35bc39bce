#pragma once

#include <vector>

#include "kernels/box/box.h"
#include "kernels/convolve/convolve.h"
#include "kernels/separable/separable.h"
#include "tests/reference/image.h"

// Samples come back saturated, but not rounded.
namespace framepipe::reference {

std::vector<double> gaussian_weights(double sigma, double epsilon = 0.0001);

std::vector<Image> separable(const kernels::SeparableSpec& spec, const Image& input);
Image convolve(const kernels::ConvolveSpec& spec, const Image& input);
Image box(const kernels::BoxSpec& spec, const Image& input);

}  // namespace framepipe::reference
