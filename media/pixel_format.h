#pragma once

#include <optional>

#include "core/batch.h"
#include "media/ffmpeg.h"

namespace framepipe::av {

/// FFmpeg's format with the same bytes in memory as `format`, or AV_PIX_FMT_NONE. Never a `yuvj`
/// one.
AVPixelFormat to_pixel_format(const FrameFormat& format);

/// The model, depth, subsampling, alpha and layout of `pixel_format`. Empty if no FrameFormat has
/// those bytes in memory.
std::optional<FrameFormat> from_pixel_format(AVPixelFormat pixel_format);

/// False for AV_PIX_FMT_NONE.
bool has_float_samples(AVPixelFormat pixel_format);

/// The index in `AVFrame::data` of `plane`: FFmpeg stores planar RGB as G, B, R.
int data_index(const FrameFormat& format, int plane);

/// One frame of `format` that lies in `frame`'s memory. The caller fills in its storage and its
/// info.
Batch view_of(const AVFrame& frame, const FrameFormat& format, MemorySpace space);

/// Points `target`'s data and line sizes at frame `index` of `batch`. Takes no reference.
void point_at(const Batch& batch, int index, AVFrame& target);

}  // namespace framepipe::av
