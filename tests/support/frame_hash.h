#pragma once

#include <cstddef>

#include "core/batch.h"

namespace framepipe::test {

/// Of the values of the first frame, in host memory: the same for any pitch, planar or semi-planar.
std::size_t hash_frame(const Batch& frame);

}  // namespace framepipe::test
