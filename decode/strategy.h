#pragma once

#include "decode/input.h"
#include "decode/source.h"

namespace framepipe::decode {

/// Software or NVDEC, and how many threads or sessions. Throws if the decoder asked for cannot
/// decode the input.
Strategy choose_strategy(const OpenedInput& input, Device& device, const DecodeOptions& options);

}  // namespace framepipe::decode
