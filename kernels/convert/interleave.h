#pragma once

#include <memory>

#include "kernels/operator.h"

namespace framepipe {

/// From planar frames to the interleaved layout of `to`.
std::unique_ptr<Operator> make_pack(const FrameFormat& to);

/// Copies `source` into the planar batch `target`, of the same picture format and frame count. A
/// planar source may be in either memory space, an interleaved one only in the device's; its rows
/// need no alignment.
void gather_frames(Stream& stream, const Batch& source, const Batch& target);

}  // namespace framepipe
