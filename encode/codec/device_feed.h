#pragma once

#include <memory>

#include "core/gpu_device.h"
#include "encode/codec/ffmpeg_encoder.h"

namespace framepipe {

/// Feeds NVENC with semi-planar frames that are in device memory. Only in a build with CUDA.
std::unique_ptr<FrameFeed> make_device_feed(const FrameFormat& format, CudaDevice& device);

}  // namespace framepipe
