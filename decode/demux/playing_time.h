#pragma once

#include <optional>
#include <stop_token>
#include <string>

#include "media/ffmpeg.h"

namespace framepipe::decode {

/// For how many seconds the `video` of a transport or program stream plays, if its clock jumps.
/// FFmpeg's figure is the last time less the first, which is then wrong. Empty if that figure can
/// stand. `path` is a regular file, of which at most about 64 MiB is read.
std::optional<double> playing_time_across_jumps(const std::string& path, const AVStream& video,
                                                const std::stop_token& stop);

}  // namespace framepipe::decode
