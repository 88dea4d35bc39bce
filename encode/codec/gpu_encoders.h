#pragma once

// Encoders that read frames from device memory. Each throws an Error that says why it cannot run.

#include <memory>

#include "core/gpu_device.h"
#include "encode/codec/encoder.h"

namespace framepipe {

inline constexpr bool kWithNvjpeg = FRAMEPIPE_WITH_NVJPEG != 0;

/// Only in a build with nvJPEG.
std::unique_ptr<Encoder> open_nvjpeg(const EncoderRequest& request, CudaDevice& device);

/// `request` names one of FFmpeg's NVENC encoders, and a 4:2:0 format of 8 or 10 bits. Only in a
/// build with CUDA.
std::unique_ptr<Encoder> open_nvenc(EncoderRequest request, CudaDevice& device);

/// One frame of zeros in device memory, complete on return.
Batch make_trial_batch(const FrameFormat& format, Device& device);

}  // namespace framepipe
