#pragma once

// What `crf`, `preset`, `bitrate`, `gop`, `quality` and a thread count mean to each encoder.

#include <array>
#include <map>
#include <string>

#include "encode/codec/encoder.h"

namespace framepipe::encode {

/// The values of `preset`, fastest first.
inline constexpr std::array<const char*, 10> kSpeedPresets{
    "ultrafast", "superfast", "veryfast", "faster",   "fast",
    "medium",    "slow",      "slower",   "veryslow", "placebo"};

inline constexpr double kDefaultCrf = 18;
inline constexpr double kWorstCrf = 51;
inline constexpr int kLongestGop = 100'000;

inline int jpeg_quality(const EncodeSettings& settings) { return settings.quality.value_or(90); }

/// From 0 for `ultrafast` to 9 for `placebo`. Throws a UsageError for another name.
int preset_effort(const EncodeSettings& settings);

/// False for a codec whose size follows from its quality table or profile, or that is lossless.
bool has_rate_control(AVCodecID codec);

/// True if framepipe writes every frame of this codec as a key frame.
bool has_only_key_frames(AVCodecID codec);

/// Sets the quality, effort, GOP and threads of an encoder that is not yet open.
void tune(AVCodecContext& context, const EncoderRequest& request);

/// Throws a UsageError for an option or a value that the encoder does not know.
void apply_user_options(AVCodecContext& context, const std::map<std::string, std::string>& options);

}  // namespace framepipe::encode
