#pragma once

#include "core/gpu_device.h"
#include "media/ffmpeg.h"

namespace framepipe::av {

/// An FFmpeg hardware device that works in our CUDA context and on `stream`, which must outlive it.
/// Only in a build with CUDA.
BufferRef make_hardware_device(const CudaStream& stream);

}  // namespace framepipe::av
