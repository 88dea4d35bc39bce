#pragma once

#include "media/ffmpeg.h"

namespace framepipe {

/// At this quantizer, FFmpeg's JPEG encoder uses its tables as they are.
inline constexpr int kUnitJpegQuantizer = 8;

/// Gives FFmpeg's JPEG encoder the tables that libjpeg and nvJPEG use at `quality`, in place of its
/// own MPEG ones, so that the number means the same everywhere.
void set_jpeg_tables(AVCodecContext& context, int quality);

}  // namespace framepipe
