#pragma once

#include <cstddef>

#include "core/device.h"
#include "decode/codec/decoder.h"

namespace framepipe::decode {

/// Makes decoders whose frames lie in `device`'s pooled host memory, which is pinned if it is a
/// GPU. `video` and `device` must outlive them.
DecoderFactory software_decoders(const VideoTraits& video, Device& device, int threads);

/// The most memory that one such decoder's frames take, if its callers hold `frames_outside`.
std::size_t software_decoder_bytes(const VideoTraits& video, int threads, int frames_outside);

}  // namespace framepipe::decode
