#pragma once

// How a sink gets from what the chain makes to a format that it can write.

#include <string_view>
#include <vector>

#include "core/format.h"
#include "encode/codec/backends.h"

namespace framepipe::encode {

/// The format of the picture that shows `format`'s coefficients; `format` itself if it has none.
FrameFormat as_picture(FrameFormat format);

/// `format` once it is turned the way that it is shown.
FrameFormat upright(FrameFormat format);

/// `picture` with the model, depth, subsampling, alpha and layout of `samples`, and the matrix and
/// range that a change of model calls for.
FrameFormat with_samples(FrameFormat picture, const FrameFormat& samples);

/// `picture` with the samples of the one of `choices` that loses least of it. Of equals, it takes
/// the one that adds least.
FrameFormat nearest_format(const FrameFormat& picture, const std::vector<FrameFormat>& choices);

/// `picture` with the samples of the pixel format `name`, `yuvj` ones included. Throws a UsageError
/// if there is no such format.
FrameFormat with_named_samples(const FrameFormat& picture, std::string_view name);

/// The format nearest to `picture` that `backend` takes, padded if need be. If `is_exact`, the user
/// chose the pixel format, and it is a UsageError if the back end lacks it.
FrameFormat encodable_format(const EncoderBackend& backend, const FrameFormat& picture,
                             bool is_exact);

/// Why `backend` cannot take the samples and the size of `format` as they are, in some layout.
Obstacle format_obstacle(const EncoderBackend& backend, const FrameFormat& format);

/// Warns of the depth, chroma, alpha and size that `taken` does not keep of `picture`.
void warn_of_changes(const SinkSetup& setup, std::string_view writer, const FrameFormat& picture,
                     const FrameFormat& taken);

}  // namespace framepipe::encode
