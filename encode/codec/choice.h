#pragma once

// Which encoder an output's `codec` means.
//
// A back end's own name means that one alone. A family's name, such as `h264`, means the family's
// software encoder: the first in the table that this build has and that is no stand-in. The format
// is negotiated for that encoder, so that it is the same on every machine. Then the stand-ins above
// it, such as NVENC, are each offered that format, and the first that opens takes its place.

#include <array>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "encode/codec/backends.h"
#include "encode/sink.h"

namespace framepipe::encode {

/// A `codec` that leaves the choice of encoder to framepipe.
struct CodecFamily {
  std::string_view name;
  AVCodecID codec;
};

inline constexpr std::array<CodecFamily, 6> kCodecFamilies{{
    {"h264", AV_CODEC_ID_H264},
    {"hevc", AV_CODEC_ID_HEVC},
    {"av1", AV_CODEC_ID_AV1},
    {"mjpeg", AV_CODEC_ID_MJPEG},
    {"prores", AV_CODEC_ID_PRORES},
    {"ffv1", AV_CODEC_ID_FFV1},
}};

struct ChosenEncoder {
  std::unique_ptr<Encoder> encoder;
  std::vector<SkippedEncoder> skipped;  ///< those that the table prefers to it
  bool is_stand_in = false;             ///< false for an encoder that was named
};

class EncoderChoice {
 public:
  /// `codec` is a family, a back end in `table` or any video encoder of FFmpeg's, in any letter
  /// case. Throws a UsageError if it is none of those, or this build lacks it.
  explicit EncoderChoice(std::string_view codec, BackendTable table = encoder_backends());

  /// The named back end, or the family's software encoder. Negotiate the format with this one.
  const EncoderBackend& backend() const { return backend_; }

  /// Opens the best encoder for the request. `keep_software` is a reason, if the caller has one, to
  /// use no stand-in. Throws an Error that gives the cause if `backend()` cannot serve either.
  ChosenEncoder open(const EncoderRequest& request, Device& device,
                     const Obstacle& keep_software = std::nullopt) const;

  /// The names of the encoders that really open for the request, the chosen one first.
  std::vector<std::string> working(const EncoderRequest& request, Device& device) const;

 private:
  void choose_in_family(const CodecFamily& family, std::string_view codec, BackendTable table);
  Obstacle reason_to_skip(const EncoderBackend& stand_in, const EncoderRequest& request,
                          const Device& device, const Obstacle& keep_software) const;

  std::vector<EncoderBackend> preferred_;  ///< the family's rows above `backend_`
  EncoderBackend backend_;
};

/// Throws a UsageError for a value that is wrong, or that the named codec refuses.
void check_codec_settings(const EncodeSettings& settings, BackendTable table = encoder_backends());

/// The keys in `settings` that mean nothing to `codec`.
std::vector<std::string_view> unused_keys(AVCodecID codec, const EncodeSettings& settings);

/// A line for each family, with its encoders that really open on `device`, for `framepipe info`.
std::vector<std::string> working_encoders(Device& device, BackendTable table = encoder_backends());

}  // namespace framepipe::encode
