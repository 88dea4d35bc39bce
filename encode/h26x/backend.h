#pragma once

// framepipe's own encoders, as rows of the table in codec/backends.h.

#include "encode/codec/backends.h"

namespace framepipe::encode::h26x {

inline constexpr bool kIsBuilt = FRAMEPIPE_WITH_H26X != 0;
inline constexpr const char* kH264Name = "h264_framepipe";

/// Defined only if `kIsBuilt`.
EncoderBackend h264_backend();

}  // namespace framepipe::encode::h26x
