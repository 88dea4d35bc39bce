#pragma once

#include <cstddef>

#include "core/device.h"
#include "decode/codec/decoder.h"

namespace framepipe::decode {

enum class Threading {
  kFrames,  ///< fastest, but each thread after the first delays the frames by one
  kSlices,  ///< no delay, but it helps only where a frame has several slices or tiles
};

/// Makes decoders whose frames lie in `device`'s pooled host memory, which is pinned if it is a
/// GPU. `video` and `device` must outlive them.
DecoderFactory software_decoders(const VideoTraits& video, Device& device, int threads,
                                 Threading threading = Threading::kFrames);

/// The most memory that one such decoder's frames take, if its callers hold `frames_outside`.
std::size_t software_decoder_bytes(const VideoTraits& video, int threads, int frames_outside);

}  // namespace framepipe::decode
