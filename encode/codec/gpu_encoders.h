#pragma once

// NVIDIA's encoders, which read frames from device memory. Each is proven with a trial frame as it
// opens, and throws an Error that says why if it cannot run.

#include <memory>

#include "core/gpu_device.h"
#include "encode/codec/encoder.h"
#include "encode/codec/ffmpeg_encoder.h"

namespace framepipe::encode {

inline constexpr bool kWithNvjpeg = FRAMEPIPE_WITH_NVJPEG != 0;

/// Only in a build with nvJPEG.
std::unique_ptr<Encoder> open_nvjpeg(const EncoderRequest& request, CudaDevice& device);

/// `codec` is one of FFmpeg's NVENC encoders, and the format is 4:2:0 of 8 or 10 bits. Only in a
/// build with CUDA.
std::unique_ptr<Encoder> open_nvenc(const AVCodec& codec, EncoderRequest request,
                                    CudaDevice& device);

/// Feeds NVENC with semi-planar frames that are in device memory. Only in a build with CUDA.
std::unique_ptr<FrameFeed> make_device_feed(const FrameFormat& format, CudaDevice& device);

}  // namespace framepipe::encode
