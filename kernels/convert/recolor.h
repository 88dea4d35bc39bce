#pragma once

#include <memory>

#include "kernels/operator.h"

namespace framepipe {

/// Changes the colour model, matrix, range, depth, subsampling and alpha of planar samples, keeping
/// their size. Each sample is rounded once, and planes that stay the same are shared.
std::unique_ptr<Operator> make_recolor(const FrameFormat& from, const FrameFormat& to);

}  // namespace framepipe
