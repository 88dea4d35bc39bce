#pragma once

#include <memory>

#include "kernels/tone/tone_kernel.h"
#include "stages/stage.h"

/// What `equalize` and `clahe` have in common.
namespace framepipe::stages {

/// Maps luma by `kernel`, smoothed as the `smooth` argument says. RGB gets the change in its BT.709
/// luma added to each channel.
std::unique_ptr<Operator> make_tone_operator(const StageSetup& setup,
                                             std::unique_ptr<kernels::ToneKernel> kernel);

}  // namespace framepipe::stages
