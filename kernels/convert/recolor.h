#pragma once

#include <memory>

#include "kernels/convert/jobs.h"
#include "kernels/operator.h"

namespace framepipe {

/// Changes the colour model, matrix, range, depth, subsampling and alpha of planar samples, keeping
/// their size. Each sample is rounded once, and planes that stay the same are shared.
std::unique_ptr<Operator> make_recolor(const FrameFormat& from, const FrameFormat& to);

/// The job that writes the luma of `source` (BT.709's, of RGB) to `target`, shifted up to `depth`
/// bits, and averaged over squares of `1 << shrink` samples a side.
MixPlanes luma_job(const Batch& source, const Plane& target, int depth, int shrink = 0);

}  // namespace framepipe
