#pragma once

#include "core/gpu_device.h"

/// Orders our streams with the calling program's. None of these waits on the host, and on the CPU
/// they do nothing.
namespace framepipe::library {

/// Holds back later work in `ours` until all that is queued in `theirs` has finished.
void wait_for_stream(Stream& ours, CUstream_st* theirs);

/// Holds back later work in `theirs` until all that is queued in `ours` has finished.
void hold_back_stream(CUstream_st* theirs, Stream& ours);

/// As `wait_for_stream`, for every stream of the GPU. A driver before CUDA 12.5 waits on the host.
void wait_for_all_streams(Stream& ours);

#if !FRAMEPIPE_WITH_CUDA
inline void wait_for_stream(Stream& /*ours*/, CUstream_st* /*theirs*/) {}
inline void hold_back_stream(CUstream_st* /*theirs*/, Stream& /*ours*/) {}
inline void wait_for_all_streams(Stream& /*ours*/) {}
#endif

}  // namespace framepipe::library
