#pragma once

// framepipe's own encoders, as rows of the table in codec/backends.h.

#include "encode/codec/backends.h"

namespace framepipe::encode::h26x {

inline constexpr bool kIsBuilt = FRAMEPIPE_WITH_H26X != 0;
inline constexpr const char* kH264Name = "h264_framepipe";
inline constexpr const char* kHevcName = "hevc_framepipe";

/// For H.264 or HEVC. Defined only if `kIsBuilt`.
EncoderBackend make_backend(const char* name, AVCodecID codec);

}  // namespace framepipe::encode::h26x
