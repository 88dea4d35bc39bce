#pragma once

// The images of a sequence may differ in every way, and the chain takes one format.

#include <string>
#include <vector>

#include "core/batch.h"

namespace framepipe::decode {

/// `format`, with as much more colour, depth and alpha as it needs to hold `other`'s samples too.
FrameFormat widened(FrameFormat format, const FrameFormat& other);

/// True if a frame of `own` can serve as one of `common`, as it is.
bool fits_as_it_is(const FrameFormat& own, const FrameFormat& common);

/// True if the two differ in size once both are upright.
bool differs_in_size(const FrameFormat& own, const FrameFormat& common);

/// For warnings: what `fit` changes beside the size.
std::vector<std::string> changes_in_fitting(const FrameFormat& own, const FrameFormat& common);

/// Turns, converts and scales `image`, so that `target` shows the same picture. Both are one planar
/// frame in host memory.
void fit(const Batch& image, const Batch& target);

/// One frame in memory of its own.
Batch make_scratch_frame(const FrameFormat& format);

}  // namespace framepipe::decode
