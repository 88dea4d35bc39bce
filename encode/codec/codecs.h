#pragma once

// Which encoder a name means, and which frames it takes.

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "encode/sink.h"
#include "media/ffmpeg.h"

namespace framepipe {

/// A `codec` that leaves the choice of encoder to framepipe.
struct CodecFamily {
  std::string_view name;
  std::array<const char*, 3> software_encoders;  ///< best first
};

inline constexpr std::array<CodecFamily, 6> kCodecFamilies{{
    {"h264", {"libx264", "libopenh264"}},
    {"hevc", {"libx265"}},
    {"av1", {"libsvtav1", "libaom-av1", "librav1e"}},
    {"mjpeg", {"mjpeg"}},
    {"prores", {"prores_aw", "prores_ks"}},
    {"ffv1", {"ffv1"}},
}};

bool is_codec_family(const std::string& name);

/// A family's software encoder, or the encoder of that name. Throws a UsageError if there is none.
const AVCodec& find_encoder(std::string_view name);

/// Throws a UsageError for a value that is wrong, or that the named codec refuses.
void check_codec_settings(const EncodeSettings& settings);

/// Whether the codec codes an interlaced frame as fields, and so carries their order itself.
inline bool codes_fields(AVCodecID codec) {
  return codec == AV_CODEC_ID_H264 || codec == AV_CODEC_ID_PRORES ||
         codec == AV_CODEC_ID_MPEG2VIDEO;
}

/// The keys in `settings` that mean nothing to `codec`.
std::vector<std::string_view> unused_keys(const AVCodec& codec, const EncodeSettings& settings);

/// The format nearest to `picture` that `codec` takes, padded if need be. If `is_exact`, the user
/// chose the pixel format, and it is a UsageError if the codec lacks it.
FrameFormat encodable_format(const AVCodec& codec, const FrameFormat& picture, bool is_exact);

/// What `codec` calls `format`: the same samples, though perhaps with their bytes in another order.
AVPixelFormat encoder_pixel_format(const AVCodec& codec, const FrameFormat& format);

}  // namespace framepipe
