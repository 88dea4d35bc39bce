#pragma once

#include "core/plane.h"
#include "framepipe/array.h"

/// Between a caller's arrays and the pipeline's frames. Each throws a UsageError for what the other
/// side cannot hold.
namespace framepipe::library {

/// With RGB interleaved, as the array has it.
FrameFormat frame_format_of(const ArrayFormat& format);

ArrayFormat array_format_of(const FrameFormat& format, std::optional<int> gpu);

/// `role` names the array in messages.
Plane plane_of(const ArrayView& view, const ArrayFormat& format, std::string_view role);

}  // namespace framepipe::library
