#pragma once

// How a sink gets from what the chain makes to a format that it can write.

#include <filesystem>
#include <string_view>
#include <vector>

#include "core/format.h"

namespace framepipe {

/// `format` with its coefficients drawn.
FrameFormat as_picture(FrameFormat format);

/// `format` once it is turned the way that it is shown.
FrameFormat upright(FrameFormat format);

/// `picture` with the model, depth, subsampling, alpha and layout of `samples`, and the matrix and
/// range that a change of model calls for.
FrameFormat with_samples(FrameFormat picture, const FrameFormat& samples);

/// `picture` with the samples of whichever of `choices` loses least of it, and then adds least.
FrameFormat nearest_format(const FrameFormat& picture, const std::vector<FrameFormat>& choices);

/// `picture` with the samples of the pixel format `name`, `yuvj` ones included. Throws a UsageError
/// if there is no such format.
FrameFormat with_named_samples(const FrameFormat& picture, std::string_view name);

/// Warns of the depth, chroma, alpha and size that `taken` does not keep of `picture`.
void warn_of_changes(const std::filesystem::path& output, std::string_view writer,
                     const FrameFormat& picture, const FrameFormat& taken);

}  // namespace framepipe
